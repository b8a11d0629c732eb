"""The card store's made-up goods. Prices are in cents."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    id: str
    product_title: str
    # Empty where the product comes in one kind only.
    name: str
    price: int
    stock: int

    @property
    def title(self) -> str:
        return " - ".join(filter(None, (self.product_title, self.name)))


@dataclass(frozen=True)
class Product:
    slug: str
    title: str
    description: str
    option: str
    variants: tuple[Variant, ...]
    former_price: int | None


def _product(
    title: str,
    price: int,
    description: str,
    stock: int | dict[str, int] = 50,
    option: str = "",
    former_price: int | None = None,
) -> Product:
    slug = "-".join(title.lower().replace(",", "").split())
    stocks = stock if isinstance(stock, dict) else {"": stock}
    variants = tuple(
        Variant(f"{slug}:{name}", title, name, price, left) for name, left in stocks.items()
    )
    return Product(slug, title, description, option, variants, former_price)


PRODUCTS = {
    each.slug: each
    for each in (
        _product("Black Ballpoint Pens, Box of 12", 8_49, "Medium point. Also sold in blue."),
        _product("Blue Gel Pens, Box of 12", 14_99, "Quick-drying 0.5 mm gel ink."),
        _product("Blue Ballpoint Pens, Box of 12", 8_99, "Medium point.", former_price=10_99),
        _product("Blue Ballpoint Pen Refills, Pack of 6", 4_25, "Refills only, without pens."),
        _product("Red Ballpoint Pens, Box of 12", 8_99, "Medium point.", 0),
        _product("Yellow Highlighters, Pack of 6", 5_75, "Chisel tip."),
        _product("Dry Erase Markers, Pack of 8", 11_50, "Low odour, for whiteboards."),
        _product("Permanent Markers, Pack of 8", 9_25, "Not for whiteboards."),
        _product("Letter Copy Paper, 500 Sheets", 7_99, "20 lb, bright white."),
        _product("A4 Copy Paper, 500 Sheets", 8_75, "80 gsm, bright white."),
        _product("Sticky Notes, Pack of 12", 10_49, "Three inches square."),
        _product("Spiral Notebook", 4_50, "Ruled.", {"Black": 40, "Green": 40, "Red": 0}, "Color"),
        _product("Desk Stapler", 12_99, "Staples 20 sheets."),
        _product("Staple Remover", 2_99, "Fits beside any stapler."),
        _product("Electric Pencil Sharpener", 24_00, "Mains powered.", 0),
        _product("Wireless Mouse", 21_99, "Quiet clicks.", former_price=27_99),
        _product("Wired Mouse", 9_99, "USB, three buttons."),
        _product("Mouse Pad", 6_00, "Suits a wired or wireless mouse."),
        _product("USB-C Cable, 6 ft", 11_99, "Braided, 100 W."),
        _product("HDMI Cable, 6 ft", 9_49, "4K at 60 Hz."),
        _product("AA Batteries, Pack of 24", 15_99, "Alkaline."),
        _product("AAA Batteries, Pack of 24", 14_99, "Alkaline."),
        _product("LED Desk Lamp", 34_00, "Dimmable.", 2),
        _product("Ceramic Mug", 9_00, "12 oz.", {"White": 30, "Blue": 30, "Black": 30}, "Color"),
        _product("Cotton T-Shirt", 16_00, "Grey.", {"Small": 9, "Medium": 9, "Large": 0}, "Size"),
    )
}
VARIANTS = {variant.id: variant for each in PRODUCTS.values() for variant in each.variants}
