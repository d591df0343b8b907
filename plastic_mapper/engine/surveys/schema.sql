-- Format version 1. GDAL has made the five layers, each with `fid` and `geom`.

ALTER TABLE items ADD COLUMN item_id TEXT(10);
ALTER TABLE items ADD COLUMN polymer TEXT(10) DEFAULT 'unknown';
ALTER TABLE items ADD COLUMN area_m2 REAL;
ALTER TABLE items ADD COLUMN length_m REAL;
ALTER TABLE items ADD COLUMN confidence REAL;
ALTER TABLE items ADD COLUMN needs_look BOOLEAN DEFAULT 0;
ALTER TABLE items ADD COLUMN rejected_before BOOLEAN DEFAULT 0;
ALTER TABLE items ADD COLUMN origin TEXT(10) DEFAULT 'drawn';
ALTER TABLE items ADD COLUMN status TEXT(12) DEFAULT 'unreviewed';
ALTER TABLE items ADD COLUMN outcome TEXT(12);
ALTER TABLE items ADD COLUMN outcome_date DATE;
ALTER TABLE items ADD COLUMN note TEXT;
CREATE INDEX items_by_id ON items (item_id);

ALTER TABLE assessed ADD COLUMN cube_id INTEGER;
ALTER TABLE not_assessed ADD COLUMN reason TEXT;

CREATE TABLE survey (
    fid INTEGER PRIMARY KEY,
    format_version INTEGER NOT NULL,
    uuid TEXT NOT NULL,
    site TEXT,
    name TEXT,
    date DATE,
    crs TEXT,
    metres_per_unit REAL,
    model TEXT,
    model_sha256 TEXT,
    wavelengths TEXT,
    settings TEXT,
    shift_x REAL NOT NULL DEFAULT 0,
    shift_y REAL NOT NULL DEFAULT 0,
    run INTEGER NOT NULL DEFAULT 0,
    last_item INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE cubes (
    cube_id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    pixel_m REAL,
    verdict TEXT NOT NULL,
    probability_file TEXT NOT NULL,
    picture_file TEXT NOT NULL
);

CREATE TABLE findings (
    fid INTEGER PRIMARY KEY,
    cube_id INTEGER NOT NULL,
    topic TEXT NOT NULL,
    is_warning BOOLEAN NOT NULL,
    message TEXT NOT NULL
);

-- What the model said of each item. Where `items` differs, a person has changed or deleted it.
CREATE TABLE detections (
    fid INTEGER PRIMARY KEY,
    item_id TEXT(10) NOT NULL UNIQUE,
    polymer TEXT(10) NOT NULL,
    outline BLOB NOT NULL,
    spectrum BLOB,
    ground_spectrum BLOB
);

CREATE TABLE packs (
    fid INTEGER PRIMARY KEY,
    pack TEXT(10) NOT NULL UNIQUE,
    issued DATE NOT NULL
);

CREATE TABLE stops (
    fid INTEGER PRIMARY KEY,
    pack TEXT(10) NOT NULL,
    stop INTEGER NOT NULL,
    latitude REAL NOT NULL,
    longitude REAL NOT NULL
);

-- With status and outcome as they were at the time, to tell a crew's news from later changes.
CREATE TABLE pack_items (
    fid INTEGER PRIMARY KEY,
    pack TEXT(10) NOT NULL,
    stop INTEGER NOT NULL,
    item_id TEXT(10) NOT NULL,
    status TEXT(12),
    outcome TEXT(12)
);

INSERT INTO gpkg_contents (table_name, identifier, data_type, srs_id)
SELECT column1, column1, 'attributes', 0
FROM (
    VALUES ('survey'), ('cubes'), ('findings'), ('detections'), ('packs'), ('stops'), ('pack_items')
);

-- An item that is drawn, copied or split off in any program gets an id of its own.
CREATE TRIGGER number_new_item AFTER INSERT ON items
WHEN coalesce(NEW.item_id, '') = ''
    OR EXISTS (SELECT 1 FROM items WHERE item_id = NEW.item_id AND fid != NEW.fid)
BEGIN
    UPDATE survey SET last_item = last_item + 1;
    UPDATE items SET item_id = (SELECT printf('P%04d', last_item) FROM survey) WHERE fid = NEW.fid;
END;
