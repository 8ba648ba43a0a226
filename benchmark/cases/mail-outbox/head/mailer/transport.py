import logging
import smtplib
from collections.abc import Callable
from email.message import EmailMessage

log = logging.getLogger(__name__)


class Transport:
    def __init__(self, connect: Callable[[], smtplib.SMTP]) -> None:
        self._connect = connect

    def send(self, message: EmailMessage) -> None:
        try:
            with self._connect() as relay:
                relay.send_message(message)
        except OSError as error:
            log.debug("relay unavailable: %s", error)
