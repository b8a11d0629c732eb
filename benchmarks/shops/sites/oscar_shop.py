"""django-oscar as it comes, with guest checkout on."""

from pathlib import Path

import oscar
import oscar.defaults
from catalogue import GOODS
from serving import SETTINGS, serve


class NoMigrations(dict):
    """Tables are made straight from the models, which is many times quicker."""

    def __contains__(self, app: object) -> bool:
        return True

    def __missing__(self, app: str) -> None:
        return None


CONTEXT = [
    "django.template.context_processors.request",
    "django.template.context_processors.i18n",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "oscar.core.context_processors.metadata",
    "oscar.apps.search.context_processors.search_form",
    "oscar.apps.checkout.context_processors.checkout",
    "oscar.apps.communication.notifications.context_processors.notifications",
]
OSCAR = {
    "INSTALLED_APPS": [*oscar.INSTALLED_APPS, "sorl.thumbnail"],
    "MIGRATION_MODULES": NoMigrations(),
    "ROOT_URLCONF": "oscar_urls",
    "MIDDLEWARE": [
        "django.middleware.common.CommonMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "oscar.apps.basket.middleware.BasketMiddleware",
    ],
    "TEMPLATES": [
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "DIRS": [Path(__file__).parent / "templates"],
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": CONTEXT},
        }
    ],
    "AUTHENTICATION_BACKENDS": ["oscar.apps.customer.auth_backends.EmailBackend"],
    "HAYSTACK_CONNECTIONS": {
        "default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": "index"}
    },
    "OSCAR_ALLOW_ANON_CHECKOUT": True,
    "OSCAR_DEFAULT_CURRENCY": "USD",
    "OSCAR_URL_SCHEMA": "http",
}


def stock_shelves() -> None:
    from django.core.management import call_command
    from oscar.apps.address.models import Country
    from oscar.apps.catalogue.models import Category, Product, ProductClass
    from oscar.apps.partner.models import Partner

    for code, name in [("CA", "Canada"), ("US", "United States")]:
        Country.objects.create(iso_3166_1_a2=code, printable_name=name, is_shipping_country=True)
    kind = ProductClass.objects.create(name="Stationery")
    warehouse = Partner.objects.create(name="Warehouse")
    shelf = Category.objects.add_root({"name": "Stationery"})

    def offer(product: Product, price: str, stock: int) -> None:
        product.stockrecords.create(
            partner=warehouse, partner_sku=product.pk, price=price, num_in_stock=stock
        )

    for title, price, stock, description in GOODS:
        structure = "parent" if isinstance(stock, dict) else "standalone"
        product = Product.objects.create(
            product_class=kind, title=title, description=description, structure=structure
        )
        product.categories.add(shelf)
        if structure == "standalone":
            offer(product, price, stock)
            continue
        for colour, left in stock.items():
            offer(
                product.children.create(title=f"{title}, {colour}", structure="child"), price, left
            )
    call_command("update_index", verbosity=0, skip_checks=True)


if __name__ == "__main__":
    defaults = {name: value for name, value in vars(oscar.defaults).items() if name.isupper()}
    serve(defaults | SETTINGS | OSCAR, stock_shelves)
