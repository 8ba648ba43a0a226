ALTER TABLE payments DROP COLUMN reference;

CREATE INDEX payments_customer_id ON payments (customer_id);
