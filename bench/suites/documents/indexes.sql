CREATE INDEX body_trigrams ON documents USING gin (body gin_trgm_ops);
CREATE INDEX invoice_paths ON documents USING gin (invoice jsonb_path_ops);
