"""Oscar's pages. It leaves payment to each shop: this one takes any card that Oscar's form does."""

from django.apps import apps
from django.conf import settings
from django.conf.urls.static import static
from django.urls import include, path
from oscar.apps.checkout import views
from oscar.apps.payment.forms import BankcardForm


class CardPayment(views.PaymentDetailsView):
    def get_context_data(self, **context):
        return super().get_context_data(card=BankcardForm(self.request.POST or None), **context)

    def post(self, request, *args, **kwargs):
        if BankcardForm(request.POST).is_valid():
            return super().post(request, *args, **kwargs)
        return self.render_payment_details(request)


apps.get_app_config("checkout").payment_details_view = CardPayment
urlpatterns = [
    *static(settings.MEDIA_URL, document_root=settings.MEDIA_ROOT),
    path("i18n/", include("django.conf.urls.i18n")),
    path("", include(apps.get_app_config("oscar").urls[0])),
]
