from email.message import EmailMessage

SENDER = "notifications@example.com"
REPLY_TO = "support@example.com"


def compose(to: str, subject: str, text: str) -> EmailMessage:
    message = EmailMessage()
    message["From"] = SENDER
    message["Reply-To"] = REPLY_TO
    message["To"] = to
    message["Subject"] = subject
    message.set_content(text)
    return message
