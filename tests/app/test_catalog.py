from app.state.catalog import Catalog
from app.state.models import VersionRecord
from tests.app.versions import HEADLINE, add_version


def test_a_headline_is_stored_as_a_plain_object_and_read_back_typed(database, storage):
    add_version(database, storage, "m")
    with database.session() as session:
        stored = session.get(VersionRecord, ("m", 1)).headline
    assert stored == {"type": "linear", "task": "regression", "target": "y"}
    assert Catalog(database).resolve("m").headline == HEADLINE


def test_a_version_from_a_newer_replica_does_not_stop_a_refresh(database, storage):
    add_version(database, storage, "m")
    with database.session() as session:
        record = session.get(VersionRecord, ("m", 1))
        record.headline = record.headline | {"type": "novel", "more": 1}
    assert Catalog(database).resolve("m").headline.type == "novel"
