"""A second engine, written from the rules' text alone and sharing no code with the package.

It is slow and plain on purpose: a round is one generator that reads like a turn at the table. It yields
`(seat, legal moves)` and is sent the move made. Tiles are `(high, low)`; moves are in notation.
"""

MEXICAN = "m"


def tile(one, other):
    return max(one, other), min(one, other)


def usual_hand_size(max_pip, players):
    sizes = {6: (5, None, None), 9: (10, 7, 5)}.get(max_pip, (15, 12, 10))
    return sizes[0 if players <= 4 else 1 if players <= 6 else 2]


class RoundOver(Exception):
    pass


class Round:
    def __init__(self, rules, number, deal):
        self.rules = rules
        self.seats = range(rules.players)
        self.starter = number % rules.players
        size = rules.hand_size or usual_hand_size(rules.max_pip, rules.players)
        self.hands = [deal[seat * size : (seat + 1) * size] for seat in self.seats]
        self.boneyard = deal[rules.players * size :]
        engine = rules.max_pip - number
        if rules.dealt_engine:
            self.find(tile(engine, engine))
        self.laid = {(engine, engine)}
        self.ends = dict.fromkeys([*self.seats, MEXICAN], engine)
        self.open = set()
        self.double_on = None

    def find(self, engine):
        drawer = self.starter
        while not any(engine in hand for hand in self.hands):
            self.take(drawer % self.rules.players)
            drawer += 1
        (self.starter,) = (seat for seat in self.seats if engine in self.hands[seat])
        self.hands[self.starter].remove(engine)

    def run(self):
        try:
            for turn in range(10**9):
                seat = (self.starter + turn) % self.rules.players
                yield from self.turn(seat, first=turn < self.rules.players)
        except RoundOver:
            return [sum(map(self.value, hand)) for hand in self.hands]

    def turn(self, seat, first):
        may_chain = first and self.rules.opening_chain
        trains = [seat] if first and self.rules.own_train_first else None
        in_chain = False
        while True:
            if in_chain:
                move = yield seat, [*self.plays(seat, [seat]), "pass"]
                if move == "pass":
                    return
            else:
                if not self.plays(seat, trains) and self.boneyard:
                    yield seat, ["draw"]
                    self.take(seat)
                if not self.plays(seat, trains):
                    yield seat, ["pass"]
                    self.open.add(seat)
                    if self.blocked():
                        raise RoundOver
                    return
                move = yield seat, self.plays(seat, trains)

            near, far, train = self.plays_by_name(seat, self.ends)[move]
            self.lay(seat, near, far, train)
            must_cover = self.rules.cover_last_double and self.double_on is not None and self.boneyard
            if not self.hands[seat] and not must_cover:
                raise RoundOver
            if self.rules.knock and len(self.hands[seat]) == 1:
                answer = yield seat, ["knock", "pass"]
                if answer == "pass" and self.boneyard:
                    self.take(seat)
            in_chain = near != far
            if in_chain and not (may_chain and train == seat):
                return

    def plays(self, seat, trains=None):
        if self.double_on is not None:
            trains = [self.double_on]
        return list(self.plays_by_name(seat, trains or {seat, MEXICAN} | self.open))

    def plays_by_name(self, seat, trains):
        return {
            f"{near}-{far}@{train}": (near, far, train)
            for train in trains
            for high, low in self.hands[seat]
            for near, far in ((high, low), (low, high))
            if near == self.ends[train]
        }

    def lay(self, seat, near, far, train):
        self.hands[seat].remove(tile(near, far))
        self.laid.add(tile(near, far))
        self.ends[train] = far
        if train == seat:
            self.open.discard(seat)
        dead = all(tile(near, other) in self.laid for other in range(self.rules.max_pip + 1))
        blocks = near == far and not self.rules.free_doubles and (self.rules.strict_doubles or not dead)
        self.double_on = train if blocks else None

    def take(self, seat):
        self.hands[seat].append(self.boneyard.pop(0))

    def blocked(self):
        return not self.boneyard and self.open == set(self.seats) and not any(map(self.plays, self.seats))

    def value(self, held):
        return 50 if held == (0, 0) and self.rules.double_blank_50 else sum(held)


class Match:
    """Has `seat`, `legal` (sorted), `round`, `scores` and `over`, and moves on with `play(move)`."""

    def __init__(self, rules, deals):
        self.scores = []
        self.over = False
        self._steps = self._run(rules, deals)
        self.play(None)

    def _run(self, rules, deals):
        for number in range(rules.rounds or rules.max_pip + 1):
            self.round = Round(rules, number, list(deals[number]))
            self.scores.append((yield from self.round.run()))

    def play(self, move):
        assert move is None or move in self.legal
        try:
            self.seat, legal = self._steps.send(move)
        except StopIteration:
            self.over, legal = True, []
        self.legal = sorted(legal)

    @property
    def winners(self):
        totals = [sum(column) for column in zip(*self.scores, strict=True)]
        return [seat for seat, total in enumerate(totals) if total == min(totals)]
