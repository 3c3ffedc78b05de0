CREATE INDEX article_words ON articles USING gin (words);
CREATE INDEX author_trigrams ON articles USING gin (author gin_trgm_ops);
