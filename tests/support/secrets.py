"""Texts with their redacted form. Python and the extension must both give it."""

# Joined here, so that no scanner takes this file for a leak.
GITHUB_TOKEN = "ghp_" + "c4naryA1b2C3d4E5f6G7h8I9j0K1l2M3n4O5"
API_KEYS = [
    GITHUB_TOKEN,
    "AKIA" + "CANARY7EXAMPLE22",
    "sk_live_" + "c4naryA1b2C3d4E5f6G7h8I9",
    "xoxb-" + "1234567890-1234567890123-c4naryA1b2C3d4E5f6G7h8I9",
    "AIza" + "SyC4naryA1b2C3d4E5f6G7h8I9j0K1l2M3n",
    "glpat-" + "c4naryA1b2C3d4E5f6G7",
    "sk-proj-" + "c4naryA1b2C3d4E5f6G7h8I9j0K1l2M3n4O5",
    "hf_" + "canaryAbCdEfGhIjKlMnOpQrStUvWxYzAb",
]


def _cases(lines):
    """Read lines in which each secret stands between ⟦ and ⟧."""
    parts = [line.strip().replace("⟧", "⟦").split("⟦") for line in lines.strip().splitlines()]
    return [("".join(pieces), "[masked]".join(pieces[::2])) for pieces in parts]


TEXTS = [
    *((f"Your key is ready ({key}).", "Your key is ready ([masked]).") for key in API_KEYS),
    *_cases(
        """
        https://a.example/reset-password/⟦9f8e7d6c5b4a3210⟧
        Open /accounts/reset/MQ/⟦cgh5k2-9f8e7d6c5b4a32109f8e7d6c5b4a3210⟧/ now
        /users/confirmation/⟦123e4567-e89b-12d3-a456-426614174000⟧?lang=en
        /invite/⟦Xk29fLq0⟧ and /#/verifyEmail/⟦Zm9vYmFyYmF6cXV4MTIz⟧.
        /blog/how-to-reset-your-password/part-2 /reset-password/step-2 /login/callback /products/9f8e7d6c5b4a3210
        /admin/auth/user/12/change/ /authors/9f8e7d6c5b4a3210 /password/change
        #/runs?searchFilter=&groupKey=created&orderByAsc=false
        ?sortKey=created_at&sort_key=col2&key=name&state=open&state=CA&code=US&country_code=NO&ticket=PROJ-123
        ?zip_code=0150&token_type=bearer&showPassword=false&tokenizer=bpe&partitionKey=customerName
        ?code=⟦804917⟧&state=⟦af0ifjsldkj⟧&key=⟦k9Xq2LmP⟧&reset_code=⟦abc⟧&access_token=⟦x⟧&session=⟦canarytoken3⟧
        ?next=⟦%2Fa%3Ftoken%3Dabc⟧&back=/cb?token=⟦abc⟧
        https://⟦ann:secret⟧@example.com/ ⟦eyJjYW5hcnki.eyJzdWIiOiI2In0.c2ln⟧
        pay ⟦4539-5787-6362-1486⟧ 12/31 for order 4539578763621487
        Your temporary password is ⟦Xy12!abc⟧. Verification code: ⟦804917⟧
        API key: ⟦0a1b2c3d4e5f6a7b8c9d⟧ Authorization: Bearer ⟦0a1b2c3d4e5f6a7b8c9d⟧
        Password: 8-20 characters. Change password: ann42. Password is required. task-management-software-2024
        """
    ),
]

TASKS = _cases(
    """
    Sign in as ann with password ⟦Tr0ub4dor&3⟧ and open the inbox
    Sign in as ann with password ⟦tulip⟧ to see the orders
    Sign in with the passphrase ⟦correct horse battery staple⟧, then log out
    Enter the username "kim" and the password "⟦open sesame⟧" and press login
    Log in (user: ann, pass: ⟦hunter22⟧) and pay
    Log in as ann password ⟦tulip⟧ from the start page
    Log in as ann / ⟦hunter22⟧
    Use ⟦Zx!9-q⟧ as the new password for kim, and confirm with ⟦Zx!9-q⟧
    Type ⟦hunter22⟧ into the password field
    Change the password from ⟦0ld-secret⟧ to ⟦N3w-secret⟧
    The password for ann is ⟦P@ss.word⟧.
    Unlock the card with PIN ⟦4711⟧ and enter the verification code ⟦804 917⟧
    Pay with ⟦4539 5787 6362 1486⟧, CVV ⟦123⟧
    Melde dich mit dem Passwort ⟦Geheim99⟧ an
    用密码是⟦abc12345⟧，然后登录
    Sign in as admin with password ⟦admin⟧
    Sign in with password [masked] and open the inbox
    Sign up with kim@example.org and any password, and subscribe
    Reset my password and log in
    Open the password manager, and read the password FAQ
    Change the email and password settings
    Check that the password is required
    Pin 3 messages and pin "Weekly notes" to the sidebar
    Click "Forgot it" in the password dialog
    Sign in with https://sso.example/a-b
    """  # noqa: RUF001
)

FIELDS = [
    ("Change the password from 0ld-secret to N3w-secret", "password Current password", "0ld-secret"),
    ("Change the password from 0ld-secret to N3w-secret", "password Confirm", "N3w-secret"),
    ("Sign in with password hunter22 and OTP 804917", "text One-time code", "804917"),
    ("Sign in with password hunter22 and PIN 4711", "password PIN", "4711"),
    ("Sign in with PIN 4711", "password", "4711"),
    ("Pay with 4539 5787 6362 1486, CVV 123", "text Card number", "4539 5787 6362 1486"),
    ("Pay with 4539 5787 6362 1486, CVV 123", "password Card security code", "123"),
    ("Pay with 4539 5787 6362 1486, CVV 123", "text Name on card", None),
    ("Sign in with password hunter22", "text Card number", None),
    ("Sign in with password hunter22", "search Search", None),
]
"""A task, a field's type and name, and the secret that the field gets."""
