"""Holds a model's reply to the person's words. The rules' own reading is the second witness."""

from decimal import Decimal, InvalidOperation

from bot.assistant.model.reply import Reply, ReplyBudget, ReplyChange, ReplyItem
from bot.assistant.reader.budget import take_money
from bot.assistant.reader.changes import stated_items
from bot.assistant.reader.items import amended, described, how_many
from bot.assistant.reader.numbers import NUMBER, count_of, value_of
from bot.assistant.reader.spend import spend_request
from bot.assistant.reader.text import HAN, UnreadText, pattern, simplified, without
from bot.assistant.reader.timing import take_deadline, take_schedule
from bot.assistant.reader.vocabulary import MEASURE
from bot.purchase.cart.request import (
    LARGEST_QUANTITY,
    MOST_ITEMS,
    Change,
    Context,
    Item,
    Question,
    Request,
    SpendLimit,
)
from ledger.values.money import currency_code, to_minor

_COUNT = (
    rf"(?<![\w#.-])(?<!pack of )(?<!box of )(?<!packs of )(?<!boxes of ){NUMBER}"
    rf"(?![\w.-])(?! ?(?:{MEASURE}|pack\b|count\b|ct\b|.装))"
)


def stated_budget(budget: ReplyBudget) -> SpendLimit | None:
    """The model's budget in minor units, or None where it is not money."""
    try:
        currency = currency_code(budget.currency)
        amount = to_minor(Decimal(budget.amount), currency)
    except (InvalidOperation, ValueError):
        return None
    return SpendLimit(amount=amount, currency=currency, per=budget.per)


def _words(text: str) -> set[str]:
    found = pattern(rf"[{HAN}]|[^\x00-/:-@\[-`{{-\x7f{HAN}]+").findall(simplified(text))
    return {without(r"(?<=..)(?:ies|es|s|e|y)$", each) for each in found}


class CheckedReply:
    """`request` is what survives; `dropped` says what did not, in none of the model's words."""

    def __init__(self, reply: Reply, text: str, ruled: Request, context: Context) -> None:
        self.dropped: list[str] = []
        self._ruled = ruled
        self._text = text
        self._context = context
        self._questions: list[Question] = []
        message = UnreadText(text)
        self._links = message.links
        self._said = _words(message.text)
        self._figures = {value_of(each[0]) for each in pattern(NUMBER).finditer(message.text)}
        take_schedule(message)
        take_deadline(message, context)
        self._money = take_money(message, context)
        self._counts = {count_of(each[0]) for each in pattern(_COUNT).finditer(message.text)}
        self.request = self._checked(reply)

    def _checked(self, reply: Reply) -> Request:
        ruled = self._ruled
        undecided = ruled.act == "other" and ruled.topic is None
        if reply.act != ruled.act and not undecided:
            self.dropped.append(f"act {reply.act}: the words say {ruled.act}")
            return ruled
        if ruled.spend or reply.act not in ("buy", "change"):
            return self._without_items(reply) if undecided else ruled
        if ruled.repeat_last and ruled.changes:
            # A model's items here would be the very lines that are to be left out.
            return ruled
        adds = reply.act == "buy" or any(each.kind in ("add", "replace") for each in reply.changes)
        if undecided and adds and self._context.cart:
            self.dropped.append(f"act {reply.act}: a remark in a thread buys nothing")
            return ruled
        changes: tuple[Change, ...] = ()
        if reply.act == "buy":
            items = self._items(reply.items)
        else:
            changes = self._changes(reply.changes)
            items = () if self._context.cart else stated_items(changes)
        if undecided and not (items or changes or self._questions):
            return ruled
        budget = self._budget(reply.budget)
        # Questions about an item were carried over with it, under its new number.
        general = [each for each in ruled.questions if each.item is None or reply.act == "change"]
        if items and not ruled.items:
            general = [each for each in general if each.topic != "item"]
        return amended(
            ruled,
            act=reply.act,
            items=items,
            changes=changes,
            budget=budget,
            sort=ruled.sort or reply.sort,
            merchant=ruled.merchant or self._quoted(reply.merchant, "merchant"),
            purpose=ruled.purpose or self._quoted(reply.purpose, "purpose"),
            questions=tuple(dict.fromkeys([*general, *self._questions])),
        )

    def _without_items(self, reply: Reply) -> Request:
        if reply.act in ("spend", "claim"):
            if self._context.cart:
                self.dropped.append(f"act {reply.act}: a remark in a thread pays nothing")
                return self._ruled
            return spend_request(self._text, reply.act == "claim", self._context)
        topics = {
            "status": ("track", "late", "received", "problem", "return"),
            "other": (None, "help", "yes", "thanks", "unsupported"),
        }.get(reply.act, (None,))
        topic = reply.topic if reply.topic in topics else topics[0]
        return self._ruled.model_copy(update={"act": reply.act, "topic": topic})

    def _quoted(self, words: str | None, what: str) -> str | None:
        if not words:
            return None
        if _words(words) and _words(words) <= self._said:
            # Only letters and digits were compared, so markup between them is the model's own.
            return " ".join(pattern(r"[<>@*`\[\]\x00-\x1f]").sub(" ", words).split())[:200]
        self.dropped.append(f"{what}: not in the message")
        return None

    def _items(self, offered: list[ReplyItem]) -> tuple[Item, ...]:
        unmatched = dict(enumerate(self._ruled.items))
        items: list[Item] = []

        def keep(item: Item, source: int | None) -> None:
            for question in self._ruled.questions:
                if source is not None and question.item == source:
                    self._questions.append(question.model_copy(update={"item": len(items)}))
            items.append(item)

        for each in offered[:MOST_ITEMS]:
            source = _closest(each, unmatched)
            witness = None if source is None else unmatched[source]
            if not witness and any(_words(each.query) <= _words(kept.query) for kept in items):
                self.dropped.append("item: repeated")
            elif item := self._item(each, witness, len(items)):
                keep(item, source)
                unmatched.pop(-1 if source is None else source, None)
        for source, item in unmatched.items():
            self.dropped.append("item: the model left one out")
            keep(item, source)
        if len(items) > MOST_ITEMS:
            self._questions.append(Question(topic="item"))
        return tuple(items[:MOST_ITEMS])

    def _item(self, offered: ReplyItem, witness: Item | None, index: int | None) -> Item | None:
        query = self._quoted(offered.query, "query")
        url = offered.url if offered.url in self._links else None
        if offered.url and not url:
            self.dropped.append("link: not in the message")
        if not (query or url or witness):
            return None
        item = witness or described(query or "")
        # The rules' query stands unless the model's is a part of it that keeps every variant.
        if witness and query and _words(query) < _words(witness.query):
            variants = _words(f"{item.colour or ''} {item.brand or ''} {item.size or ''}")
            figures = {each for each in _words(item.query) if not each.isalpha()}
            if variants | figures <= _words(query):
                item = item.model_copy(update={"query": query})
        quantity = offered.quantity or 1
        if quantity != item.quantity:
            counts = self._counts - {item.pack_size, offered.pack_size}
            if witness:
                counts -= {count_of(each) for each in pattern(r"\d+").findall(witness.query)}
            if _is_count(quantity, counts) and not item.quantity_stated:
                self._questions.append(how_many(index, (item.quantity, quantity)))
            else:
                self.dropped.append(f"quantity {quantity}: not what the words count")
        elif not witness and self._counts - {1} and not self._ruled.items:
            self._questions.append(how_many(index, (1, *self._counts)))
        known = [name for each in self._ruled.items for name in each.allergies]
        allergies = self._names([*item.allergies, *known], offered.allergies, "allergy")
        if _words(" ".join(known)) - _words(" ".join(offered.allergies)):
            self.dropped.append("allergy: the model left one out")
        wanted = _words(item.query)
        unwanted = [name for name in offered.exclude if not _words(name) <= wanted]
        return amended(
            item,
            url=item.url or url,
            allergies=allergies,
            exclude=self._names([*item.exclude, *allergies], unwanted, "exclusion"),
            spice=item.spice or (offered.spice if self._said & {"spic", "hot", "辣"} else None),
            note=item.note or self._quoted(offered.note, "note"),
        )

    def _names(self, ruled: list[str], offered: list[str], what: str) -> tuple[str, ...]:
        quoted = filter(None, (self._quoted(name, what) for name in offered[:MOST_ITEMS]))
        return tuple(dict.fromkeys([*ruled, *quoted]))

    def _changes(self, offered: list[ReplyChange]) -> tuple[Change, ...]:
        ruled = self._ruled
        if ruled.act == "change":
            if [(each.kind, each.quantity) for each in offered] != [
                (each.kind, each.quantity) for each in ruled.changes
            ]:
                self.dropped.append("corrections: not what the words say")
            return ruled.changes
        changes = []
        for each in offered[:MOST_ITEMS]:
            in_cart = each.target in self._context.cart
            target = each.target if in_cart else self._quoted(each.target, "target")
            item = self._item(each.item, None, None) if each.item else None
            if each.kind in ("quantity", "more"):
                count = abs(each.quantity or 0)
                if _is_count(count, self._counts):
                    # The rules saw no correction here, so the figure alone is not enough.
                    self._questions.append(
                        how_many(None, [count] if each.kind == "quantity" else [])
                    )
                else:
                    self.dropped.append(f"quantity {each.quantity}: not what the words count")
            elif (item or each.kind in ("remove", "cheaper", "undo")) and (
                target or not each.target
            ):
                changes.append(Change(kind=each.kind, target=target, item=item))
        return tuple(changes)

    def _budget(self, offered: ReplyBudget | None) -> SpendLimit | None:
        ruled = self._money.budget if self._ruled.act == "other" else self._ruled.budget
        self._questions += self._money.questions if self._ruled.act == "other" else []
        budget = stated_budget(offered) if offered else None
        if ruled:
            if budget != ruled.model_copy(update={"people": None}):
                self.dropped.append("budget: not the amount, currency and scope in the message")
            return ruled
        if offered:
            self.dropped.append("budget: the message names no such money")
            used = {n for each in self._ruled.items for n in (each.quantity, each.pack_size)}
            spare = (self._figures & self._counts) - used
            if budget and budget.amount > 0 and Decimal(offered.amount) in spare:
                self._questions.append(Question(topic="budget"))
        return None


def _is_count(quantity: int, counts: set[int | None]) -> bool:
    return quantity in counts and 1 <= quantity <= LARGEST_QUANTITY


def _closest(offered: ReplyItem, ruled: dict[int, Item]) -> int | None:
    def likeness(index: int) -> float:
        if offered.url and offered.url == ruled[index].url:
            return 2
        ours, theirs = _words(ruled[index].query), _words(offered.query)
        return len(ours & theirs) / max(1, len(ours | theirs))

    best = max(ruled, key=likeness, default=None)
    return best if best is not None and likeness(best) > 0 else None
