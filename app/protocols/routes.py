from fastapi import APIRouter

from app.protocols import inference, mlflow

router = APIRouter()
router.include_router(inference.router)
router.include_router(mlflow.router)
