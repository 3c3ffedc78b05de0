CREATE TABLE views (
    view_id bigint NOT NULL, seen_at timestamp NOT NULL, day date NOT NULL, site_id int NOT NULL, visitor_id bigint NOT NULL,
    session_id bigint NOT NULL, address int NOT NULL, region_id int NOT NULL, country text NOT NULL, browser text NOT NULL,
    phone_model text NOT NULL, screen_width smallint NOT NULL, screen_height smallint NOT NULL, url text NOT NULL,
    title text NOT NULL, referrer text NOT NULL, search_engine smallint NOT NULL, phrase text NOT NULL, campaign_id smallint NOT NULL,
    status smallint NOT NULL, bytes int NOT NULL, load_ms int NOT NULL, is_reload boolean NOT NULL, is_robot boolean NOT NULL);
