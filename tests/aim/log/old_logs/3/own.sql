-- A log that the Aimer made.
-- Made-up shots, recorded by playfit at caa1d1a and dumped with sqlite3's iterdump.
BEGIN TRANSACTION;
CREATE TABLE playfit_format (version INTEGER NOT NULL);
INSERT INTO "playfit_format" VALUES(3);
CREATE TABLE playfit_layouts (shots_table TEXT PRIMARY KEY COLLATE NOCASE, layout TEXT);
INSERT INTO "playfit_layouts" VALUES('shots','{"inputs": ["distance"], "table": null, "outcome": null, "miss": [], "score": null, "categorical": [], "options": {"ranges": {"speed": [10.0, 20.0]}, "periods": {}}, "controls": ["speed"]}');
CREATE TABLE playfit_predictions (shot_id INTEGER PRIMARY KEY, fired_at TEXT, make_probability REAL);
INSERT INTO "playfit_predictions" VALUES(1,'2027-01-02T19:12:15.044291',1.39841820243887915431e-01);
INSERT INTO "playfit_predictions" VALUES(2,'2027-01-02T19:12:15.087585',4.29669086430306601531e-01);
INSERT INTO "playfit_predictions" VALUES(3,'2027-01-02T19:12:15.119867',2.97442970322340551059e-02);
CREATE TABLE playfit_records (shot_id INTEGER PRIMARY KEY, "miss", "miss_2", "score");
INSERT INTO "playfit_records" VALUES(1,NULL,NULL,9.0);
INSERT INTO "playfit_records" VALUES(2,'short',NULL,NULL);
INSERT INTO "playfit_records" VALUES(3,2.5,'long',NULL);
CREATE TABLE "shots" (id INTEGER PRIMARY KEY AUTOINCREMENT, session_started TEXT, fired_at TEXT, "distance", "speed", made INTEGER, "wind");
INSERT INTO "shots" VALUES(1,'2027-01-02T19:12:15.004207','2027-01-02T19:12:15.044291',4.0,14.0,1,2);
INSERT INTO "shots" VALUES(2,'2027-01-02T19:12:15.004207','2027-01-02T19:12:15.087585',5.0,15.0,0,NULL);
INSERT INTO "shots" VALUES(3,'2027-01-02T19:12:15.004207','2027-01-02T19:12:15.119867',6.0,16.0,0,NULL);
CREATE INDEX playfit_made_this_table ON shots (id) WHERE 0;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('shots',3);
COMMIT;
