from hashlib import sha256

from app.database import new_id
from app.state import models
from app.state.model_files import Headline, ModelFile, SavedModel

HEADLINE = Headline(type="linear", task="regression", target="y")


def add_version(database, storage, name):
    """One whose file holds the model's name. Gives the file's key."""
    file = ModelFile(f"models/{new_id('model')}.joblib", sha256(name.encode()).hexdigest())
    storage.put(file.key, name.encode())
    with database.exclusive() as session:
        models.add_version(session, name, SavedModel(file, HEADLINE), dataset=None, promote=False)
    return file.key
