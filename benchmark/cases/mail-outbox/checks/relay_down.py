from mailer.compose import compose
from mailer.outbox import flush
from mailer.transport import Transport


def refuse():
    raise ConnectionRefusedError


pending = [compose("customer@example.com", "Your receipt", "Thank you.")]
sent = flush(pending, Transport(refuse))
assert (sent, len(pending)) == (0, 1), (sent, pending)
