"""Cartridge as it comes, with Mezzanine's accounts on. Its dummy gateway takes any card."""

import os
import subprocess
import sys
from pathlib import Path

from catalogue import GOODS
from mezzanine.utils.conf import set_dynamic_settings
from serving import SETTINGS, serve

LOCALE = "en_US.UTF-8"
CONTEXT = [
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "django.template.context_processors.i18n",
    "django.template.context_processors.static",
    "django.template.context_processors.media",
    "django.template.context_processors.request",
    "mezzanine.conf.context_processors.settings",
    "mezzanine.pages.context_processors.page",
]
DJANGO_APPS = "admin auth contenttypes redirects sessions sites sitemaps messages staticfiles"
MEZZANINE_APPS = "boot conf core generic pages accounts"
CARTRIDGE = {
    "INSTALLED_APPS": [
        *(f"django.contrib.{name}" for name in DJANGO_APPS.split()),
        "cartridge.shop",
        *(f"mezzanine.{name}" for name in MEZZANINE_APPS.split()),
    ],
    "ROOT_URLCONF": "cartridge_urls",
    "MIDDLEWARE": [
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "cartridge.shop.middleware.ShopMiddleware",
        "mezzanine.core.request.CurrentRequestMiddleware",
        "mezzanine.core.middleware.SitePermissionMiddleware",
        "mezzanine.pages.middleware.PageMiddleware",
    ],
    "TEMPLATES": [
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": CONTEXT},
        }
    ],
    "AUTHENTICATION_BACKENDS": ["mezzanine.core.auth_backends.MezzanineBackend"],
    "LANGUAGE_CODE": "en",
    "LANGUAGES": [("en", "English")],
    "USE_I18N": False,
    "USE_MODELTRANSLATION": False,
    "STATIC_ROOT": str(Path("static").resolve()),
    "PROJECT_ROOT": str(Path.cwd()),
    "PACKAGE_NAME_FILEBROWSER": "filebrowser_safe",
    "PACKAGE_NAME_GRAPPELLI": "grappelli_safe",
    "OPTIONAL_APPS": ["filebrowser_safe", "grappelli_safe"],
    "SHOP_CURRENCY_LOCALE": LOCALE,
    "SEARCH_MODEL_CHOICES": ("pages.Page", "shop.Product"),
}
COLOUR = 2


def stock_shelves() -> None:
    from cartridge.shop.models import Category, Product, ProductOption

    shelf = Category.objects.create(title="Shop")
    for title, price, stock, description in GOODS:
        product = Product.objects.create(title=title, content=description, available=True)
        product.categories.add(shelf)
        stocks = stock if isinstance(stock, dict) else {None: stock}
        for index, (colour, left) in enumerate(stocks.items()):
            if colour:
                ProductOption.objects.get_or_create(type=COLOUR, name=colour)
            product.variations.create(
                option2=colour, unit_price=price, num_in_stock=left, default=index == 0
            )
        product.copy_default_variation()


if __name__ == "__main__":
    if sys.platform == "linux":
        # Cartridge formats prices with a system locale, and most servers have none compiled.
        subprocess.run(["localedef", "-i", "en_US", "-f", "UTF-8", f"./{LOCALE}"], check=True)
        os.environ["LOCPATH"] = str(Path.cwd())
    everything = SETTINGS | CARTRIDGE
    set_dynamic_settings(everything)
    serve(everything, stock_shelves)
