"""MindAct's model input (Deng et al. 2023), byte for byte, since its checkpoints were trained on it."""
