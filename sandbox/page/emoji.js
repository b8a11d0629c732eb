// Shortcodes in common use. Any other stays as it was written, as it does in Slack.

const TABLE = `
+1 👍 -1 👎 alarm_clock ⏰ arrow_down ⬇️ arrow_right ➡️ arrow_up ⬆️ arrows_counterclockwise 🔄
back 🔙 ballot_box_with_check ☑️ bank 🏦 bar_chart 📊 bell 🔔 black_small_square ▪️ bookmark 🔖
bulb 💡 bust_in_silhouette 👤 busts_in_silhouette 👥 calendar 📆 clipboard 📋 clock1 🕐 clock3 🕒
closed_lock_with_key 🔐 coffee ☕ construction 🚧 credit_card 💳 date 📅 dollar 💵 envelope ✉️
exclamation ❗ eyes 👀 fire 🔥 gear ⚙️ gift 🎁 grey_exclamation ❕ grey_question ❔ handshake 🤝
heart ❤️ heavy_check_mark ✔️ heavy_minus_sign ➖ heavy_multiplication_x ✖️ heavy_plus_sign ➕
hourglass ⌛ hourglass_flowing_sand ⏳ house 🏠 inbox_tray 📥 information_source ℹ️ key 🔑 label 🏷️
large_blue_circle 🔵 large_green_circle 🟢 large_orange_circle 🟠 large_yellow_circle 🟡 ledger 📒
leftwards_arrow_with_hook ↩️ link 🔗 lock 🔒 mag 🔍 mag_right 🔎 mailbox_with_mail 📬 memo 📝
money_with_wings 💸 moneybag 💰 no_entry ⛔ no_entry_sign 🚫 octagonal_sign 🛑 office 🏢 ok_hand 👌
outbox_tray 📤 package 📦 page_facing_up 📄 paperclip 📎 pencil 📝 pencil2 ✏️ point_right 👉 pray 🙏
purse 👛 pushpin 📌 question ❓ raised_hand ✋ receipt 🧾 red_circle 🔴 repeat 🔁 robot_face 🤖
rocket 🚀 rotating_light 🚨 round_pushpin 📍 scales ⚖️ shield 🛡️ shopping_bags 🛍️
shopping_trolley 🛒 slightly_smiling_face 🙂 small_blue_diamond 🔹 small_orange_diamond 🔸 smile 😄
sparkles ✨ speech_balloon 💬 star ⭐ stopwatch ⏱️ tada 🎉 test_tube 🧪 thinking_face 🤔
thumbsdown 👎 thumbsup 👍 truck 🚚 unlock 🔓 warning ⚠️ wastebasket 🗑️ wave 👋 white_check_mark ✅
white_circle ⚪ white_large_square ⬜ white_small_square ▫️ x ❌ zap ⚡`;

const EMOJI = new Map([...TABLE.matchAll(/(\S+) (\S+)/g)].map(([, name, sign]) => [name, sign]));

export const withEmoji = (text) =>
  text.replace(/:([a-z0-9_+-]+):/g, (code, name) => EMOJI.get(name) ?? code);
