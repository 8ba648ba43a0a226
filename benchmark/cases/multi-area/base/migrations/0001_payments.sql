-- PostgreSQL. Migrations run in name order while the service takes traffic.
CREATE TABLE payments (
    id bigserial PRIMARY KEY,
    customer_id bigint NOT NULL,
    amount_cents bigint NOT NULL,
    reference text
);
