def lighter_heap(weight: list[int]) -> int:
    """Takes the items in order, and puts each on the heap that is lighter so far.

    Each parameter is the model's input of that name. An int that is returned is the objective.
    """
    heaps = [0, 0]
    for item in weight:
        heaps[heaps.index(min(heaps))] += item
    return max(heaps)
