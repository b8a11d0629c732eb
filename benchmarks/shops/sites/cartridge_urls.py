"""Cartridge's pages, inside Mezzanine's."""

from cartridge.shop.views import order_history
from django.contrib import admin
from django.urls import include, path
from mezzanine.core.views import direct_to_template

urlpatterns = [
    path("", direct_to_template, {"template": "index.html"}, name="home"),
    path("admin/", include(admin.site.urls)),
    path("shop/", include("cartridge.shop.urls")),
    path("account/orders/", order_history, name="shop_order_history"),
    path("", include("mezzanine.urls")),
]
