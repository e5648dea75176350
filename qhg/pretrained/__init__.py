"""The bundled Chinese model. MODEL_CARD.md describes it."""
