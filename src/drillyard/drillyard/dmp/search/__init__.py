"""The PI² search, which proposes paths. It judges them only roughly, so that it can try many."""
