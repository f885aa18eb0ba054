-- Blank lines separate the statements. Deleting an entry deletes all that is derived from it.

CREATE TABLE files (
    path TEXT PRIMARY KEY,
    stamp TEXT,     -- Its stat or blob id; '' if that cannot show the next change.
    digest TEXT,
    problems TEXT   -- Findings as JSON, or NULL.
) WITHOUT ROWID

-- Every readable entry of every file. An entry may be in several.
CREATE TABLE copies (
    copy INTEGER PRIMARY KEY,
    path TEXT,
    digest TEXT,
    id TEXT,
    moment REAL,
    position INTEGER,   -- In the order of writing, whichever way the file is kept.
    line INTEGER,
    start INTEGER
)

CREATE INDEX copies_by_path ON copies (path)

CREATE INDEX copies_by_id ON copies (id)

-- Each copy whole, apart from `copies` so that sorting does not read it.
CREATE TABLE records (copy INTEGER PRIMARY KEY REFERENCES copies ON DELETE CASCADE, packed TEXT)

-- The copy of each entry that counts.
CREATE TABLE entries (
    id TEXT PRIMARY KEY,
    copy INTEGER,
    digest TEXT,    -- Of what it says, wherever it is.
    ledger TEXT,
    moment REAL,    -- Its time, in seconds.
    written REAL,   -- When it was last amended, or else its time.
    merged TEXT,    -- The record, if it took ticks or redactions from an older copy.
    conflicts TEXT, -- Findings as JSON, or NULL.
    searchable INTEGER DEFAULT 0
) WITHOUT ROWID

CREATE INDEX entries_by_ledger ON entries (ledger, moment)

CREATE INDEX entries_by_written ON entries (written)

CREATE INDEX entries_in_conflict ON entries (id) WHERE conflicts IS NOT NULL

CREATE INDEX entries_not_searchable ON entries (id) WHERE NOT searchable

CREATE TABLE items (
    ref TEXT PRIMARY KEY,
    entry TEXT REFERENCES entries ON DELETE CASCADE,
    field TEXT,
    number INTEGER,
    status TEXT,
    priority TEXT,
    time TEXT,      -- Its entry's, in ISO form and in its own zone.
    agent TEXT,
    text TEXT,
    why TEXT,
    about TEXT,     -- As JSON, the places that it or its last confirmation names.
    confirmed TEXT, -- The id of the last entry to confirm it, or ''.
    examined INTEGER DEFAULT 0, -- Whether its places and state were worked out since it changed.
    state TEXT DEFAULT '',
    reason TEXT DEFAULT ''
)

CREATE INDEX items_by_entry ON items (entry, status)

CREATE INDEX items_not_examined ON items (ref) WHERE NOT examined AND status = 'live'

-- What an entry closes, supersedes or confirms.
CREATE TABLE links (
    entry TEXT REFERENCES entries ON DELETE CASCADE,
    field TEXT,
    target TEXT,
    target_entry TEXT
)

CREATE INDEX links_by_entry ON links (entry)

CREATE INDEX links_by_target ON links (target_entry, field)

-- The places of each item, and with an id as the ref each entry's scope, as they were written.
CREATE TABLE mentions (
    ref TEXT,
    entry TEXT REFERENCES entries ON DELETE CASCADE,
    written TEXT,
    ledger TEXT,    -- Where a scope was typed, which may tell what it means; else ''.
    name TEXT,      -- A definition, or ''.
    source TEXT     -- 'about', 'inferred' or 'scope'.
)

CREATE INDEX mentions_by_ref ON mentions (ref)

CREATE INDEX mentions_by_entry ON mentions (entry)

CREATE INDEX mentions_by_written ON mentions (written, ledger, source, ref, entry, name)

-- The present names of each path that was written. One that is gone keeps its last.
CREATE TABLE whereabouts (
    written TEXT,
    ledger TEXT,
    path TEXT,      -- Without a final slash. The root is '.'.
    PRIMARY KEY (written, ledger, path)
) WITHOUT ROWID

CREATE INDEX whereabouts_by_path ON whereabouts (path)

CREATE VIEW places AS
    SELECT ref, entry, path, name, source, written
    FROM whereabouts JOIN mentions USING (written, ledger)

-- The stems of each item and of each entry's account. A row's `rowid` is its document.
CREATE VIRTUAL TABLE texts USING fts5(text, why, context, names, tokenize='unicode61')

CREATE VIRTUAL TABLE vocabulary USING fts5vocab(texts, 'row')

CREATE TABLE documents (
    document INTEGER PRIMARY KEY,
    ref TEXT,
    entry TEXT REFERENCES entries ON DELETE CASCADE
)

CREATE INDEX documents_by_entry ON documents (entry)

CREATE TRIGGER delete_text AFTER DELETE ON documents BEGIN
    DELETE FROM texts WHERE rowid = old.document;
END

-- What each examined item rests on.
CREATE TABLE bases (
    ref TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    origin TEXT,    -- The commit that brought or last confirmed it; '' if that is not known.
    until TEXT,     -- Without an origin, the state of the clone for which this row is valid.
    basis TEXT,     -- As JSON.
    lost TEXT,      -- As JSON, the lines or the name that are no longer there.
    commits TEXT    -- As JSON, the commits that took them away. NULL until `verify` asks git.
)

CREATE INDEX bases_without_origin ON bases (until) WHERE origin = ''

-- The files on which each item's state depends, with their stat when it was judged.
CREATE TABLE watched (ref TEXT REFERENCES items ON DELETE CASCADE, path TEXT, stamp TEXT)

CREATE INDEX watched_by_ref ON watched (ref)

CREATE INDEX watched_by_path ON watched (path, stamp)

-- The lines of each item's definitions, for the tool hook. See `code.basis.Span`.
CREATE TABLE spans (
    ref TEXT REFERENCES items ON DELETE CASCADE,
    path TEXT,
    short_name TEXT,
    header TEXT,
    line INTEGER,
    above INTEGER,
    below INTEGER
)

CREATE INDEX spans_by_ref ON spans (ref)

CREATE INDEX spans_by_path ON spans (path)

-- What git was asked about history, as JSON.
CREATE TABLE answers (question TEXT PRIMARY KEY, answer TEXT)

-- Every file of the working tree, for `map symbols` and `map route`, which alone keep these tables.
CREATE TABLE sources (
    source INTEGER PRIMARY KEY,
    path TEXT UNIQUE,
    stamp TEXT,
    digest TEXT,
    length INTEGER, -- In words.
    count INTEGER,  -- Of its definitions.
    defines TEXT    -- The names of the outermost ones.
)

-- A file's definitions as JSON, and all its identifiers.
CREATE TABLE source_details (
    source INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    definitions TEXT,
    names TEXT
)

-- How many files have each identifier.
CREATE TABLE source_names (name TEXT PRIMARY KEY, files INTEGER) WITHOUT ROWID

-- A file's stems. A row's `rowid` is its source.
CREATE VIRTUAL TABLE source_texts USING fts5(path, names, body, tokenize='ascii')

CREATE VIRTUAL TABLE source_terms USING fts5vocab(source_texts, 'instance')
