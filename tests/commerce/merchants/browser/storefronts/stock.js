// What the test storefronts share: the stock, a cart, and a way to report an order.
const stock = [
  { id: 1, name: "Linen Notebook", price: 1250, was: 1500, colours: ["Green", "Red", "Navy"], gone: "Navy" },
  { id: 2, name: "Notebook Stand", price: 900 },
  { id: 3, name: "Oak Desk, 160 x 80", price: 123456 },
  { id: 4, name: "Brass Stapler", price: 2200, soldOut: true },
  { id: 5, name: "Green Tea, 20 Bags", price: 435 },
];
const state = JSON.parse(sessionStorage.state ?? '{"cart": []}');
const product = (id) => stock.find((one) => one.id == id);
const goods = () => state.cart.reduce((sum, line) => sum + line.count * product(line.id).price, 0);
const each = (things, draw) => things.map(draw).join("");
const found = (query) => stock.filter((one) => one.name.toLowerCase().includes(query.toLowerCase()));
const save = () => {
  state.cart = state.cart.filter((line) => line.count > 0);
  sessionStorage.state = JSON.stringify(state);
};
const put = (id, count, colour) => {
  const line = state.cart.find((one) => one.id == id && one.colour == colour);
  line ? (line.count += +count) : state.cart.push({ id, count: +count, colour });
  save();
};
const order = (details) =>
  fetch("/orders", { method: "POST", body: JSON.stringify({ cart: state.cart, ...details }) });
