import logging
from email.message import EmailMessage

from mailer.transport import Transport

log = logging.getLogger(__name__)


def flush(pending: list[EmailMessage], transport: Transport) -> int:
    """Send what is pending, and return how many messages went. Runs every minute."""
    sent = 0
    for message in list(pending):
        try:
            transport.send(message)
        except OSError:
            log.exception("could not send %r", message["Subject"])
            continue
        pending.remove(message)
        sent += 1
    return sent
