import smtplib
from collections.abc import Callable
from email.message import EmailMessage


class Transport:
    def __init__(self, connect: Callable[[], smtplib.SMTP]) -> None:
        self._connect = connect

    def send(self, message: EmailMessage) -> None:
        with self._connect() as relay:
            relay.send_message(message)
