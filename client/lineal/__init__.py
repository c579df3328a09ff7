"""The client of a Lineal service.

api = lineal.Client("http://localhost:8000")
model = api.train("houses", frame, target="price")
model.predict(new_frame)["value"]
"""

from lineal.client import Client
from lineal.datasets import Dataset
from lineal.errors import LinealError, LinealWarning
from lineal.jobs import Job
from lineal.models import Model

__all__ = ["Client", "Dataset", "Job", "LinealError", "LinealWarning", "Model"]
