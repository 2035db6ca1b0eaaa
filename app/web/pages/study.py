"""A study of medication patterns in a selection."""

from fastapi import APIRouter

routes = APIRouter(prefix="/study")
