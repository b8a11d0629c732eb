"""Fields from text. `|` ends a row, and a tab a cell."""

import pytest

from commerce.documents.document import Kind
from commerce.documents.fields import document_of
from tests.support.documents import rows


def read(text):
    return document_of(Kind.PDF, rows(text.replace("|", "\n")))


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("SUBTOTAL\t42.68|TAX 8.25%\t3.52|TOTAL\t46.20|CASH\t60.00|CHANGE DUE\t13.80", 4620),
        ("TOTAL\t46.20|TOTAL TAX\t3.52|TOTAL SAVINGS\t51.00|TOTAL ITEMS SOLD 4", 4620),
        ("Total\t40.00|Tip\t8.00|Total\t48.00", 4800),
        ("Total\t40.00|Tip\t8.00|Visa\t48.00", 4800),
        ("Total\t40.00|Suggested tip|18% Tip 7.20\tTotal 47.20|20% Tip 8.00\tTotal 48.00", 4000),
        ("Total\t100.00|Tax\t8.00|Amount due\t108.00", 10800),
        ("Total\t$1,000.00|Deposit paid\t$400.00|Balance due\t$600.00", 100000),
        ("Total\t30.00|Gift card\t10.00|Visa\t20.00", 3000),
        ("Item total\t20.00|Shipping\t5.00|Total before tax\t25.00|Grand Total\t27.00", 2700),
        ("Subtotal\t20.00|Tax\t1.60|Visa\t21.60", 2160),
        ("Amount paid\t$15.00|Professional seat\t$15.00", 1500),
        ("Amount due|$3,850.00", 385000),
        ("Total\t$3,850", 385000),
        ("Total USD\t3,850", 385000),
        ("Total (2 items)\t$12.00", 1200),
        ("Total Net\t£100.00|Total VAT\t£20.00|Total\t£120.00", 12000),
        ("Net Total\t£100.00|VAT 20%\t£20.00|Gross\t£120.00", 12000),
        ("BALANCE DUE\t£7.45|CASH\t£10.00|CHANGE\t£2.55", 745),
        ("Total\t£12.00|Total includes VAT of\t£2.00", 1200),
        ("Summe netto\t1.000,00 €|MwSt 19%\t190,00 €|Gesamtbetrag\t1.190,00 €", 119000),
        ("SUMME EUR\t8,47|Geg. BAR\t10,00|Rückgeld\t1,53", 847),
        ("Total HT\t1 000,00 €|TVA\t200,00 €|Total TTC\t1 200,00 €", 120000),
        ("Base imponible\t10,00|IVA\t2,10|TOTAL (IVA incluido)\t12,10", 1210),
        ("TOTALE COMPLESSIVO\t12,20|di cui IVA\t2,20", 1220),
        ("Total CHF\t1'250.50", 125050),
        ("合 计\t¥100.00\t¥13.00|价税合计(大写)\t壹佰壹拾叁圆整\t(小写)¥113.00", 11300),
        ("合计:58.00|优惠:8.00|实付:50.00", 5000),
        ("应收:23.50|实收:50.00|找零:26.50", 2350),
        ("合计:35元", 3500),
        ("ありがとう|合計\t¥1,280", 1280),
        ("Total\t9.98|Rounding\t0.02|Cash\t20.00|Change\t10.00", 1000),
        ("Total\t9.98|Rounding\t0.02", 1000),
        ("Subtotal\t50.00|VAT\t10.00|Yhteensä\t60.00", 6000),
        ("Total\t10.45|Cash\t20.00|Change\t9.55|VAT summary|Total\t9.85\t0.59\t10.44", 1045),
        ("Total labor\t$1,000.00|Total materials\t$500.00|Total\t$1,500.00", 150000),
        ("Total\t$5,000.00|Deposit due (50%)\t$2,500.00", 500000),
        ("Previous balance\t$80.00|Payment\t-$80.00|Total charges\t$95.10|Due\t$95.10", 9510),
        ("合计 2 15.5|实收 20|找零 4.5", 1550),
        ("Taxi total\t46.20|Discover\t46.20", 4620),
        ("Fare\t$20.00|Tolls\t$4.31|Total paid\t$24.31", 2431),
        # None is better than a guess.
        ("Summe\t100,00 €|zzgl. 19% USt\t19,00 €", None),
        ("Subtotal\t$5,000.00|Deposit due\t$2,500.00", None),
        *((f"Total {figure}", None) for figure in ("3 125.50", "$12 50", "$1O.50", "$5k")),
        ("Coffee\t4.00|Cake\t5.00", None),
        ("Total\t40.00|Total\t55.00", None),
        ("Total\t40.00|Tip\t8.00", None),
        ("Subtotal\t20.00|Tax\t1.60|Total\t27.60|Visa\t21.60", None),
        ("Subtotal\t1,000.00|Deposit\t400.00|Balance due\t600.00", None),
        ("Total\t-25.00", None),
        ("Total\t($25.00)", None),
        ("Credit note|Total\t25.00", None),
        ("Total\t12.500 KWD", None),
        ("Total\tKWD 12.500", None),
        ("Total\t12.50 JPY", None),
        ("Total\t$1.2 million", None),
        ("Item\tTotal|Pens\t4.00|Ink\t9.00", None),
    ],
)
def test_total(text, total):
    assert read(text).total == total


def test_a_paid_invoice_keeps_its_total():
    document = read("Total\t$80.00|Amount paid\t$80.00|Balance due\t$0.00")
    assert (document.total, document.balance) == (8000, 0)


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        ("Total\t$5.00", None),
        ("Austin, TX 78701|Total\t$5.00", "USD"),
        ("Toronto ON M5V 2T6|Total\t$5.00", "CAD"),
        ("Austin, TX 78701|Toronto ON M5V 2T6|Total\t$5.00", None),
        ("Austin, TX 78701|Total\tCA$5.00", "CAD"),
        ("Total\t$5.00|VAT in GBP\t£0.80", None),
        ("Total\t5.00 USD|VAT in GBP\t£0.80", "USD"),
        ("Total\t¥500", None),
        ("合计\t¥5.00", "CNY"),
        ("ALL CUP TOP|Total\t5,00 €", "EUR"),
    ],
)
def test_currency(text, currency):
    assert read(text).currency == currency


@pytest.mark.parametrize(
    ("text", "issued", "due"),
    [
        ("Date: 03/04/2026", None, None),
        ("Date: 03/04/2026|Total £5.00", "2026-04-03", None),
        ("Date: 03/04/2026|Due: 03/18/2026", "2026-03-04", "2026-03-18"),
        ("Date due\tApril 3, 2026|Date of issue\tMarch 4th, 2026", "2026-03-04", "2026-04-03"),
        ("Invoice date\tDue date|4 Mar 26\t2026-04-03", "2026-03-04", "2026-04-03"),
        ("Datum: 04.03.2026|Zahlbar bis 3. April 2026", "2026-03-04", "2026-04-03"),
        ("开票日期:2026年03月04日", "2026-03-04", None),
        ("Return by 05/30/26|04/30/2614:05", "2026-04-30", None),
        ("Date: 31/02/2026", None, None),
    ],
)
def test_dates(text, issued, due):
    document = read(text)
    assert [day and str(day) for day in (document.date, document.due_date)] == [issued, due]


@pytest.mark.parametrize(
    ("text", "merchant"),
    [
        ("Welcome!|Corner Cafe|12 Main St", "Corner Cafe"),
        ("Invoice|Bill to|Buyer Inc.|12 Main St|1 Road|Seller Ltd, London", "Seller Ltd"),
        ("Invoice|Sold by: Acme", "Acme"),
        ("电子发票|名称:买方有限公司\t名称:卖方有限公司", "卖方有限公司"),
        ("名称:买方有限公司|名称:卖方有限公司", "卖方有限公司"),
        ("Invoice|Bill to: Buyer Inc.", None),
    ],
)
def test_merchant(text, merchant):
    assert read(text).merchant == merchant


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Invoice #1042", "1042"),
        ("Invoice No.\tDate|INV/26/7\t2026-03-04", "INV/26/7"),
        ("Rechnungsnr.: RE-7", "RE-7"),
        ("发票号码:26312000000012345678", "26312000000012345678"),
        ("Invoice|04/03/2026", None),
    ],
)
def test_number(text, number):
    assert read(text).number == number


@pytest.mark.parametrize(
    "text",
    [
        "From: GB82 WEST 1234 5698 7654 32|Invoice no: GB82 WEST 1234 5698 7654 32",
        "Invoice no\tGB82WEST12345698765432",
        "Account 12345678|Invoice number: 12345678",
        "Invoice number|Sort code 12-34-56",
        "Bank:\tFirst National Ltd",
    ],
)
def test_bank_details_are_neither_a_name_nor_a_number(text):
    document = read(text)
    assert (document.merchant, document.number) == (None, None)
