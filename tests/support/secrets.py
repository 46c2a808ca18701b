"""Invented texts for the detector of secrets. What stands between « and » must be masked."""

import re

_BODY = "MIIEowIBAAKCAQEAx7Gq2mZr9TnVb4LkP0sWd8YhJc3UfA6eRt1oNiB5vKyXgD/l\nq+Zw7Hs2\n"
PRIVATE_KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{_BODY}-----END RSA PRIVATE KEY-----"

MARKED = [
    "My password is «Tr0ub4dor&3xyz». I live in Denver",
    "😀 My wifi password is «swordfish» and I keep bees",
    "my password is «correct horse battery staple», don't tell",
    "My passphrase is «the quick brown fox jumps over a dog». Ana likes tea",
    "seed phrase:\n«abandon ability able about above absent absorb abstract»\nThanks",
    "Recovery phrase: «1. apple 2. river 3. stone 4. cloud 5. tiger 6. lamp»",
    'My wifi password: "«blue and green»". I ride a horse',
    "the password for my bank account: «opensesame»",
    "My password is «butterfly». The password I use for work is «John.Smith»",
    "my gmail pass is «hunter22», so: mysql -u root -p«S3cret!x» db",
    "I changed my password to «sunflower».",
    "I use «hunter2» as my password",
    "Always log in to staging as admin with «hunter2». I signed in as ana with «Tr0ub4dor&3»",
    "Let's use «swordfish» as the password.",
    "The database uses the password «hunter2!» for now.",
    "user: ana password: «p@ssword» host: db",
    '{"password": "«a b\\"c»", "user": "ana"}',
    "connect(user='ana', password='«tiger»')",
    "DB_PASSWORD=«swordfish»\nOPENAI_API_KEY=«abc»\nSTRIPE_KEY=«abc» in staging",
    "PIN «4821», and my other pin is «0042».",
    "Mein Passwort ist «hunter2!x»",
    "我的密码是«abc12345»，谢谢",
    "my token is «a8f3k29dk3»",
    "Use «AKIAIOSFODNN7EXAMPLE» and «wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY»",
    "use «sk-proj-a1a1a1a1a1a1a1a1a1a1a1a1» or «sk-live-abcdefgh»",
    "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl-_x».",
    "curl -H 'Authorization: Bearer «abc123def456»' localhost",
    "postgresql://ana:«p@w»@host/db",
    "the card number is «1234 5678 9012 3456»",
    "pay with «4111 1111 1111 1111» 12/29, cvv «123»",
    "«5555-5555-5555-4444», «378282246310005» or «3782 822463 10005»",
    f"Here:\n«{PRIVATE_KEY}»\nIs it valid?",
    '{"pem": "«' + PRIVATE_KEY.replace("\n", "\\n") + '»"}',
    f"«-----BEGIN OPENSSH PRIVATE KEY-----\n{_BODY[:64]}»\n\nIt was cut short.",
    "password for «sk-proj-" + "a1" * 30 + "» is «hunter2»",
]
HARMLESS = [
    "Log in as admin with OAuth2, sign in as ana with 2FA, or log in as root with GitHub",
    "I keep my passwords in a password manager, and Bitwarden is my password manager",
    "My password is too short. The password is stored in the vault. My password is expired.",
    "If the password is incorrect, show an error. The password is hashed using bcrypt.",
    "I need a password to log in. A passphrase is a longer password. My API key is missing.",
    "Password: must be 8 characters. The password is 12 characters long.",
    "The password is case sensitive. If the password is left blank, SORT_KEY = 'name' is used.",
    "My secret is more butter, and the key is patience",
    "Ich habe mein Passwort seit 2020 nicht geändert",
    "Spinning is my sport, I use sk-learn, and the LED is on pin 13",
    "order 4111 1111 1111 1112, order number 4111111111111111, call +1 415 555 0100",
    "at 1718900000000, pi is 3.4111111111111111, ISBN 978-3-16-148410-0",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 123e4567-e89b-12d3-a456-426614174000",
    "password = request.form['password']\nlogin(password=password)\npassword: str\n",
    "api_key = os.environ['API_KEY']\nAPI_KEY=${API_KEY}\napi_key = 'YOUR_API_KEY'",
    "convertUtf8ToBase64StringWithPaddingAndHTTP2",
    "https://example.com/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit",
    "The file starts with -----BEGIN RSA PRIVATE KEY----- and I cannot open it.",
]


def clear(marked):
    return re.sub("[«»]", "", marked)


def masked(marked):
    return re.subn("«[^»]*»", "[masked]", marked)


def jumbles(random, count):
    """Pieces of the texts above, joined at random."""
    pieces = re.findall(r"\w+ ?|\W", clear(" ".join(MARKED + HARMLESS)))
    for _ in range(count):
        starts = random.choices(range(len(pieces)), k=random.randint(1, 8))
        yield "".join("".join(pieces[start : start + random.randint(1, 6)]) for start in starts)
