-- The Aimer's table beside a bot's.
-- Made-up shots, recorded by playfit at caa1d1a and dumped with sqlite3's iterdump.
BEGIN TRANSACTION;
CREATE TABLE playfit_format (version INTEGER NOT NULL);
INSERT INTO "playfit_format" VALUES(3);
CREATE TABLE playfit_layouts (shots_table TEXT PRIMARY KEY COLLATE NOCASE, layout TEXT);
INSERT INTO "playfit_layouts" VALUES('throws','{"inputs": ["distance"], "table": "throws", "outcome": "ok", "miss": [], "score": null, "categorical": [], "options": {"ranges": {"speed": [10.0, 20.0]}, "periods": {}}, "controls": ["speed"]}');
CREATE TABLE playfit_predictions (shot_id INTEGER PRIMARY KEY, fired_at TEXT, make_probability REAL);
INSERT INTO "playfit_predictions" VALUES(1000000001,'2027-01-02T19:12:15.199806',1.77026621833733036059e-02);
INSERT INTO "playfit_predictions" VALUES(1000000002,'2027-01-02T19:12:15.248344',5.58931351429324485557e-01);
INSERT INTO "playfit_predictions" VALUES(1000000003,'2027-01-02T19:12:15.282889',1.82996027761150065193e-01);
CREATE TABLE playfit_records (shot_id INTEGER PRIMARY KEY, "miss", "miss_2", "score");
INSERT INTO "playfit_records" VALUES(1000000001,NULL,NULL,9.0);
INSERT INTO "playfit_records" VALUES(1000000002,'short',NULL,NULL);
INSERT INTO "playfit_records" VALUES(1000000003,2.5,'long',NULL);
CREATE TABLE "playfit_shots_throws" (id INTEGER PRIMARY KEY AUTOINCREMENT, session_started TEXT, fired_at TEXT, "distance", "speed", made INTEGER, "playfit_after", "wind");
INSERT INTO "playfit_shots_throws" VALUES(1000000001,'2027-01-02T19:12:15.181849','2027-01-02T19:12:15.199806',4.0,14.0,1,1,2);
INSERT INTO "playfit_shots_throws" VALUES(1000000002,'2027-01-02T19:12:15.181849','2027-01-02T19:12:15.248344',5.0,15.0,0,2,NULL);
INSERT INTO "playfit_shots_throws" VALUES(1000000003,'2027-01-02T19:12:15.181849','2027-01-02T19:12:15.282889',6.0,16.0,0,2,NULL);
CREATE TABLE throws (distance, speed, ok);
INSERT INTO "throws" VALUES(1,11,1);
INSERT INTO "throws" VALUES(2,12,0);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('playfit_shots_throws',1000000003);
COMMIT;
