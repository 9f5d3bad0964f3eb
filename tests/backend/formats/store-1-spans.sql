-- A span project with simulated workers, as format 1 stores it. Never edit: later releases must open it.
BEGIN TRANSACTION;
CREATE TABLE claims (
    version INTEGER NOT NULL, task INTEGER NOT NULL, at REAL NOT NULL, PRIMARY KEY (version, task)
);
INSERT INTO "claims" VALUES(1,10793,1.79821291744075608255e+09);
INSERT INTO "claims" VALUES(1,10794,1.79821291744075608255e+09);
INSERT INTO "claims" VALUES(2,10793,1.79821292203279089931e+09);
INSERT INTO "claims" VALUES(2,10794,1.79821292203279089931e+09);
CREATE TABLE records (
    shelf TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (shelf, key)
);
INSERT INTO "records" VALUES('state','about','{"title": "Test", "kind": "spans"}');
INSERT INTO "records" VALUES('state','extra_queues','["disagreement"]');
INSERT INTO "records" VALUES('tasks','10794','{"stamp": ["2026-12-25T15:35:15.454258Z", 1, 0, 4, false], "data": {"text": "No signal."}, "overlap": 4, "open": true, "annotations": [{"id": 27804, "user": 418, "result": [], "edit": null, "updated_by": 418, "ground_truth": false, "own": false, "seconds": null, "shown": null, "withheld": null}]}');
INSERT INTO "records" VALUES('verdicts','10795','{"entry": {"place": {"task": 10793, "start": 11, "end": 26}, "counts": {"result": 2.0, "none": 1.0}, "suggested": "result", "reason": "Workers differ: no label has more than 2 of the 3 votes.", "error": 0.249, "cue": ""}, "queue": "disagreement", "decision": "correct", "labels": ["result"], "spans": [{"start": 11, "end": 21, "sense": "result", "score": 1.0}, {"start": 36, "end": 50, "sense": "precedence", "score": 1.0}], "curator": 1, "at": "2026-12-25T15:35:18.577937Z"}');
INSERT INTO "records" VALUES('state','problems','{"count": 0, "listed": []}');
INSERT INTO "records" VALUES('state','last_number','2');
INSERT INTO "records" VALUES('state','candidates','{"low-confidence": [], "rare-label": [], "cue-rich": [], "ambiguous": [], "disagreement": []}');
INSERT INTO "records" VALUES('state','expected_errors','0.041332703257075165');
INSERT INTO "records" VALUES('state','superseded 111','{}');
INSERT INTO "records" VALUES('state','overlaps','{"full": 4, "usual": {"10793": 4}}');
INSERT INTO "records" VALUES('users','1','{"email": "admin@example.com", "username": ""}');
INSERT INTO "records" VALUES('users','418','{"email": "cb7aworker0@example.com", "username": "cb7aworker0"}');
INSERT INTO "records" VALUES('users','419','{"email": "59ffworker1@example.com", "username": "59ffworker1"}');
INSERT INTO "records" VALUES('users','420','{"email": "13a0worker2@example.com", "username": "13a0worker2"}');
INSERT INTO "records" VALUES('tasks','10793','{"stamp": ["2026-12-25T15:35:20.934622Z", 4, 0, 5, false], "data": {"text": "It rained. This means that we stay. Two days later it cleared up. For that reason we left."}, "overlap": 5, "open": true, "annotations": [{"id": 27801, "user": 418, "result": [{"from_name": "label", "to_name": "text", "type": "labels", "value": {"start": 11, "end": 26, "text": "This means that", "labels": ["result"]}}, {"from_name": "label", "to_name": "text", "type": "labels", "value": {"start": 66, "end": 81, "text": "For that reason", "labels": ["result"]}}], "edit": null, "updated_by": 418, "ground_truth": false, "own": false, "seconds": null, "shown": null, "withheld": null}, {"id": 27802, "user": 419, "result": [{"from_name": "label", "to_name": "text", "type": "labels", "value": {"start": 11, "end": 26, "text": "This means that", "labels": ["result"]}}, {"from_name": "label", "to_name": "text", "type": "labels", "value": {"start": 66, "end": 81, "text": "For that reason", "labels": ["result"]}}], "edit": null, "updated_by": 419, "ground_truth": false, "own": false, "seconds": null, "shown": null, "withheld": null}, {"id": 27803, "user": 420, "result": [{"from_name": "label", "to_name": "text", "type": "labels", "value": {"start": 66, "end": 81, "text": "For that reason", "labels": ["result"]}}], "edit": null, "updated_by": 420, "ground_truth": false, "own": false, "seconds": null, "shown": null, "withheld": null}, {"id": 27806, "user": 1, "result": [{"id": "s11-21-0", "from_name": "label", "to_name": "text", "type": "labels", "value": {"start": 11, "end": 21, "text": "This means", "labels": ["result"]}}, {"id": "s36-50-1", "from_name": "label", "to_name": "text", "type": "labels", "value": {"start": 36, "end": 50, "text": "Two days later", "labels": ["precedence"]}}, {"id": "s66-81-2", "from_name": "label", "to_name": "text", "type": "labels", "value": {"start": 66, "end": 81, "text": "For that reason", "labels": ["result"]}}], "edit": null, "updated_by": 1, "ground_truth": true, "own": true, "seconds": null, "shown": null, "withheld": null}]}');
INSERT INTO "records" VALUES('scored','10793','{"version": 2, "priority": 0.5770819030301985}');
INSERT INTO "records" VALUES('scored','10794','{"version": 2, "priority": 0.5162818532358383}');
INSERT INTO "records" VALUES('versions','1','{"number": 1, "model": null, "ranker": 1, "maps": 1, "quality": {}, "message": "Too few spans to train: 2 to learn from and 0 in the held-out tasks, where 10 and 3 are needed. Annotate more tasks. Mapped 2 items with 6 votes. All items have the same majority label, so the majority model could not be trained. With fewer than 30 items, error scores rest on the votes alone. With fewer than 300 items the models largely memorise, so the regions of the maps lie close together. The probe could not be computed for `none`, `result`. It needs wording that recurs and 5 items with and without a label, and takes the 30 most frequent labels.", "created": 1798212916.4828496}');
INSERT INTO "records" VALUES('versions','2','{"number": 2, "model": null, "ranker": 2, "maps": 2, "quality": {}, "message": "Too few spans to train: 3 to learn from and 0 in the held-out tasks, where 10 and 3 are needed. Annotate more tasks. Mapped 2 items with 6 votes. All items have the same majority label, so the majority model could not be trained. With fewer than 30 items, error scores rest on the votes alone. With fewer than 300 items the models largely memorise, so the regions of the maps lie close together. The probe could not be computed for `none`, `result`. It needs wording that recurs and 5 items with and without a label, and takes the 30 most frequent labels.", "created": 1798212919.1292987}');
INSERT INTO "records" VALUES('state','version','2');
INSERT INTO "records" VALUES('state','digest','"094f43fbde49f780a5184c7fefe856a6b4f62dcaae284c3ab91d360b269d18b3"');
INSERT INTO "records" VALUES('state','wired','false');
INSERT INTO "records" VALUES('state','superseded 110','{"altlas-1": 1798212922.4208891}');
INSERT INTO "records" VALUES('state','pending','0');
INSERT INTO "records" VALUES('state','last_round','{"at": 1798212922.484496, "seconds": 3.7}');
INSERT INTO "records" VALUES('reviews','disagreement','{"project": 111, "labels": ["result", "precedence"], "version": 1, "order": [[10795, "result", 11, 26]], "read": {"10795": {"stamp": ["2026-12-25T15:35:18.614352Z", 1, 1], "takers": 1}}, "retired": {}, "size": 0}');
INSERT INTO "records" VALUES('state','pseudonym_secret','"df1cf528f7849ef81c64647d4492eda4"');
COMMIT;
PRAGMA user_version = 1;
