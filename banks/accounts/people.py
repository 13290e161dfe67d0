from allauth.account.models import EmailAddress

from banks.errors import NotFound
from banks.models import User


def save_account(user: User, *, verified: bool) -> None:
    """An invitation's link proves nothing about the address: the admin who made it could open it too."""
    user.save()
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=verified)


def find_account(email: str) -> User:
    if user := User.objects.filter(email=email.strip().lower()).first():
        return user
    raise NotFound(f"No account has the email address {email}.")
