def in_turn(length):
    return max(sum(length[::2]), sum(length[1::2]))
