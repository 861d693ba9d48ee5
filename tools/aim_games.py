"""Simulated games that are not one smooth ridge, for `grade_aimer_games.py`. Some need pymunk.

Each game draws its physics from a seed. `land` says where shots come down, for arrays of settings
at once, and whether anything got in their way. `guess` is the rough formula that a bot's author
might write.
"""

# ruff: noqa: RUF012

from itertools import pairwise

import numpy as np

GRAVITY = 9.81


class Game:
    """A shot goes in if nothing is in its way, and it lands within `tolerance` of the target.

    Attributes:
        inputs: Each input's (low, high), or its list of names.
        ranges: The same for each control.
        jitter: The sd of the error with which each control is applied.
        effort: How many settings the oracle tries first.
    """

    periods = None
    effort = 2000

    def __init__(self, rng):
        """Draw the physics."""

    def situation(self, rng):
        return {name: _draw(span, rng) for name, span in self.inputs.items()}

    def shoot(self, situation, settings, rng, repeats=1):
        """Each shot's miss along each axis, whether its way was clear, and whether it went in."""
        fired = {name: np.repeat(values, repeats) for name, values in settings.items()}
        for name, sd in self.jitter.items():
            fired[name] = fired[name] + rng.normal(0, sd, len(fired[name]))
        miss, clear = self.land(**situation, **fired)
        miss = np.atleast_2d(miss)
        clear = np.broadcast_to(clear, miss.shape[1])
        return miss, clear, clear & (np.linalg.norm(miss, axis=0) < self.tolerance)

    def chances(self, situation, settings, rng, repeats):
        made = self.shoot(situation, settings, rng, repeats)[2]
        return made.reshape(-1, repeats).mean(axis=1)

    def best_chance(self, situation, rng):
        """The oracle's chance: it finds many settings on target, and takes the most forgiving."""
        settings = {name: _draw(span, rng, self.effort) for name, span in self.ranges.items()}
        count = self.effort // 40
        nearest = self._distances(situation, settings).argsort()[:count]
        settings = {name: values[nearest] for name, values in settings.items()}
        for step in (0.03, 0.01, 0.003):
            nearby = {name: np.repeat(values, 12) for name, values in settings.items()}
            for name in self.jitter:
                low, high = self.ranges[name]
                nudges = rng.normal(0, step * (high - low), 12 * count)
                nudges[::12] = 0
                nearby[name] = np.clip(nearby[name] + nudges, low, high)
            picks = self._distances(situation, nearby).reshape(count, 12).argmin(axis=1)
            settings = {name: each[picks + 12 * np.arange(count)] for name, each in nearby.items()}
        best = self.chances(situation, settings, rng, self.effort // 10).argmax()
        setting = {name: values[best] for name, values in settings.items()}
        return self.chances(situation, setting, rng, self.effort // 4)[0]

    def _distances(self, situation, settings):
        miss, clear = self.land(**situation, **settings)
        return np.where(clear, np.linalg.norm(np.atleast_2d(miss), axis=0), np.inf)

    def wait(self, rng):
        """Whatever changes between shots."""

    def score(self, distance):
        """What the game shows, if it shows no miss."""
        return -distance


def _draw(span, rng, count=None):
    return rng.choice(span, count) if isinstance(span, list) else rng.uniform(*span, count)


def _look_up(table, names):
    return np.vectorize(table.get)(names)


def _arc(speed, degrees, x):
    """A parabola's height at x."""
    angle = np.radians(degrees)
    return x * np.tan(angle) - GRAVITY * x**2 / (2 * (speed * np.cos(angle)) ** 2)


def _reach(speed, degrees, height=0.0):
    """Where a parabola comes down through `height`, or else where it peaks."""
    forward = speed * np.cos(np.radians(degrees))
    upward = speed * np.sin(np.radians(degrees))
    return forward * (upward + np.sqrt(np.maximum(upward**2 - 2 * GRAVITY * height, 0))) / GRAVITY


def _wrapped(degrees):
    return (degrees + 180) % 360 - 180


class Mortar(Game):
    """A hill stands before the target, and a low shell bursts on it."""

    inputs = {"distance": (300, 600), "hill": (40, 150)}
    ranges = {"elevation": (20, 80), "charge": (50, 120)}
    jitter = {"elevation": 0.3, "charge": 0.4}
    tolerance = 14

    def __init__(self, rng):
        self.strength = rng.uniform(0.92, 1.08)
        self.hill_at = rng.uniform(170, 230)

    def land(self, distance, hill, elevation, charge):
        speed = self.strength * charge
        reach = _reach(speed, elevation)
        clear = (_arc(speed, elevation, self.hill_at) > hill) | (reach < self.hill_at)
        return np.where(clear, reach, self.hill_at) - distance, clear

    def guess(self, situation):
        return {"elevation": 55, "charge": (GRAVITY * situation["distance"]) ** 0.5}


class Gym(Game):
    """A flat ball rims out, and a high one hits the roof. Only the arcs between them score."""

    inputs = {"distance": (3, 7)}
    ranges = {"pitch": (30, 80), "speed": (5, 13)}
    jitter = {"pitch": 0.6, "speed": 0.06}
    tolerance = 0.25

    def __init__(self, rng):
        self.grip = rng.uniform(0.92, 1.08)
        self.roof = rng.uniform(4.2, 5)
        self.flattest = rng.uniform(36, 44)

    def land(self, distance, pitch, speed):
        speed = self.grip * speed
        peak = (speed * np.sin(np.radians(pitch))) ** 2 / (2 * GRAVITY)
        falling = np.sqrt(2 * GRAVITY * np.maximum(peak - 1, 0))
        entry = np.degrees(np.arctan2(falling, speed * np.cos(np.radians(pitch))))
        reach = _reach(speed, pitch, 1) * np.where(peak < self.roof, 1, 0.7)
        return reach - distance, (entry > self.flattest) & (peak < self.roof)

    def guess(self, situation):
        return {"pitch": 58, "speed": 5 + 0.6 * situation["distance"]}


class Trebuchet(Game):
    """Three controls for one distance. A long sling is far less steady."""

    inputs = {"distance": (80, 160), "wind": (-6, 6)}
    ranges = {"weight": (400, 1500), "sling": (2, 5), "pin": (25, 60)}
    jitter = {"weight": 4, "sling": 0.03, "pin": 0.8}
    tolerance = 4

    def __init__(self, rng):
        self.efficiency = rng.uniform(0.9, 1.1)

    def land(self, distance, wind, weight, sling, pin):
        speed = self.efficiency * 11 * weight**0.15 * (1 + 0.012 * sling**2.5)
        angle = pin + 4 * (sling - 3)
        return _reach(speed, angle) * (1 + wind * angle / 5000) - distance, True

    def guess(self, situation):
        return {"weight": 6.5 * situation["distance"], "sling": 3, "pin": 45}


class Lighthouse(Game):
    """A dial that runs against the compass from an unknown zero, and a range to set as well."""

    inputs = {"bearing": (-180, 180), "distance": (20, 60)}
    ranges = {"dial": (0, 360), "lift": (5, 40)}
    periods = {"bearing": 360, "dial": 360}
    jitter = {"dial": 0.9, "lift": 0.35}
    tolerance = 3

    def __init__(self, rng):
        self.zero = rng.uniform(0, 360)
        self.tilt = rng.uniform(0, 360)
        self.speed = rng.uniform(25, 28)

    def land(self, bearing, distance, dial, lift):
        across = _wrapped(dial + bearing - self.zero + distance / 15)
        lift = lift + 1.5 * np.sin(np.radians(dial - self.tilt))
        return [_reach(self.speed, lift) - distance, across], True

    def guess(self, situation):
        dial = (self.zero + 8 - situation["bearing"]) % 360
        return {"dial": dial, "lift": situation["distance"] / 2}


class Links(Game):
    """Clubs with names, and a lie that takes more from some clubs than from others."""

    inputs = {"distance": (60, 170), "lie": ["fairway", "rough", "sand"]}
    ranges = {"club": ["wedge", "driver", "nine", "five"], "swing": (0.4, 1)}
    jitter = {"swing": 0.012}
    tolerance = 6

    def __init__(self, rng):
        lengths = np.array([105, 265, 145, 195]) * rng.uniform(0.95, 1.05, 4)
        self.lengths = dict(zip(self.ranges["club"], lengths, strict=True))

    def land(self, distance, lie, club, swing):
        length = _look_up(self.lengths, club)
        loss = {"fairway": 0, "rough": 0.1, "sand": 0.22}[lie] * length / 200
        return length * (1 - loss) * swing**1.25 - distance, True

    def guess(self, situation):
        card = {"wedge": 105, "nine": 145, "five": 195, "driver": 265}
        club = next(name for name in card if 0.8 * card[name] > situation["distance"])
        return {"club": club, "swing": situation["distance"] / card[club] + 0.05}


class Crossbow(Game):
    """A face of five rings, with nothing for a bolt outside them. The inner one is a make."""

    inputs = {"distance": (10, 30), "wind": (-3, 3)}
    ranges = {"up": (-10, 50), "right": (-30, 30)}
    jitter = {"up": 1.8, "right": 1.8}
    tolerance = 6

    def __init__(self, rng):
        self.drop = rng.uniform(0.025, 0.04)
        self.cant = rng.uniform(-6, 6)

    def land(self, distance, wind, up, right):
        return [up - self.drop * distance**2, right + self.cant + 0.15 * wind * distance], True

    def score(self, distance):
        return max(0, 5 - distance // 6)

    def guess(self, situation):
        return {"up": situation["distance"] - 5, "right": 0}


class Shuffleboard(Game):
    """One push, and points that fall off steeply on either side of the mark."""

    inputs = {"mark": (4, 9), "wax": (0, 1)}
    ranges = {"push": (1, 4)}
    jitter = {"push": 0.02}
    tolerance = 0.22

    def __init__(self, rng):
        self.friction = rng.uniform(0.05, 0.07)

    def land(self, mark, wax, push):
        return push**2 / (2 * GRAVITY * self.friction * (1 - 0.25 * wax)) - mark, True

    def score(self, distance):
        return round(1000 / (1 + distance))

    def guess(self, situation):
        return {"push": situation["mark"] ** 0.5}


class Fairground(Game):
    """One bucket that never moves, so there are no inputs. A flat ball bounces out."""

    inputs = {}
    ranges = {"angle": (15, 75), "speed": (4, 11)}
    jitter = {"angle": 1.0, "speed": 0.06}
    tolerance = 0.2

    def __init__(self, rng):
        self.distance = rng.uniform(3.5, 6)
        self.flattest = rng.uniform(35, 50)

    def land(self, angle, speed):
        return _reach(speed, angle) - self.distance, angle > self.flattest

    def guess(self, situation):
        return {"angle": 55, "speed": 7}


class Gusts(Game):
    """A wind that the bot cannot see wanders by a third of the target at every shot."""

    inputs = {"distance": (100, 300)}
    ranges = {"power": (25, 65)}
    jitter = {"power": 0.18}
    tolerance = 5

    def __init__(self, rng):
        self.strength = rng.uniform(0.93, 1.07)
        self.wind = 0.0

    def wait(self, rng):
        self.wind = 0.98 * self.wind + rng.normal(0, 1.5)

    def land(self, distance, power):
        reach = _reach(self.strength * power, 45)
        return reach + self.wind * (reach / 200) ** 0.5 - distance, True

    def guess(self, situation):
        return {"power": (GRAVITY * situation["distance"]) ** 0.5}


class Tide(Gusts):
    """The same gun on a ship, which a hidden swell carries slowly to and fro."""

    phase = 0.0

    def wait(self, rng):
        self.phase += 2 * np.pi / 90
        self.wind = 14 * np.sin(self.phase)


class Engine(Game):
    """A ball thrown in pymunk, among whatever `build` adds. The miss is where it first lands."""

    effort = 160
    damping = 0.95

    def land(self, angle, speed, **situation):
        reaches = [self._reach(situation, *throw) for throw in zip(angle, speed, strict=True)]
        return np.array(reaches) - situation["distance"], True

    def _reach(self, situation, angle, speed):
        import pymunk

        space = pymunk.Space()
        space.gravity = 0, -GRAVITY
        space.damping = self.damping
        for start, end in self.build(**situation):
            wall = pymunk.Segment(space.static_body, start, end, 0.3)
            wall.elasticity = 0.7
            space.add(wall)
        body = pymunk.Body(1, 1)
        body.position = 0, 0.5
        body.velocity = pymunk.Vec2d(speed, 0).rotated_degrees(angle)
        ball = pymunk.Circle(body, 0.3)
        ball.elasticity = 0.7
        space.add(body, ball)
        before = after = body.position
        for _ in range(400):
            space.step(0.025)
            before = after
            after = body.position
            if after.y < 0:
                break
        return after.x + (before.x - after.x) * min(after.y, 0) / (after.y - before.y or 1)


class Awning(Engine):
    """A fence to clear, and an awning above that knocks down the highest lobs."""

    inputs = {"distance": (14, 24), "fence": (2, 5)}
    ranges = {"angle": (10, 80), "speed": (9, 24)}
    jitter = {"angle": 0.6, "speed": 0.12}
    tolerance = 0.9

    def __init__(self, rng):
        self.damping = rng.uniform(0.9, 0.98)
        self.awning = rng.uniform(11, 13)

    def build(self, distance, fence):
        return [((10, 0), (10, fence)), ((0, self.awning), (16, self.awning))]

    def guess(self, situation):
        return {"angle": 52, "speed": (GRAVITY * situation["distance"]) ** 0.5}


class Tunnel(Game):
    """A cannon under a sloping roof, in a headwind. Steep shots hit the roof and drop short."""

    inputs = {"distance": (25, 50), "headwind": (0, 8)}
    ranges = {"angle": (8, 60), "speed": (15, 45)}
    jitter = {"angle": 0.25, "speed": 0.2}
    tolerance = 1.6

    def __init__(self, rng):
        self.roof = rng.uniform(5.5, 8)
        self.drag = rng.uniform(0.1, 0.2)

    def land(self, distance, headwind, angle, speed):
        flight = 2 * speed * np.sin(np.radians(angle)) / GRAVITY
        reach = _reach(speed, angle) - self.drag * headwind * flight**2 / 2
        headroom = (self.roof + reach / 50) / (GRAVITY * flight**2 / 8)
        return reach * np.minimum(1, 0.8 * headroom + 0.2 * (headroom > 1)) - distance, headroom > 1

    def guess(self, situation):
        return {"angle": 22, "speed": (14 * situation["distance"]) ** 0.5}


class Putt(Game):
    """A putt across a slope. Its line and its pace must both be right, and they interact."""

    inputs = {"length": (2, 8), "slope": (-2, 2)}
    ranges = {"line": (-25, 25), "pace": (1, 4)}
    jitter = {"line": 0.5, "pace": 0.018}
    tolerance = 0.22

    def __init__(self, rng):
        self.friction = rng.uniform(0.55, 0.7)

    def land(self, length, slope, line, pace):
        time = pace / self.friction
        roll = pace * time / 2
        across = roll * np.sin(np.radians(line)) + 0.035 * slope * time**2
        return [roll * np.cos(np.radians(line)) - length, across], True

    def score(self, distance):
        return round(100 * np.exp(-distance / 1.5))

    def guess(self, situation):
        return {"line": -5 * situation["slope"], "pace": 1.1 * situation["length"] ** 0.5}


class Wheel(Game):
    """A prize wheel, in radians. The button must be pressed ahead of the prize, by its speed."""

    inputs = {"prize": (0, 2 * np.pi), "spin": (1, 3)}
    ranges = {"press": (-np.pi, np.pi)}
    periods = {"prize": 2 * np.pi, "press": 2 * np.pi}
    jitter = {"press": 0.03}
    tolerance = 0.09

    def __init__(self, rng):
        self.pointer = rng.uniform(0, 2 * np.pi)
        self.coast = rng.uniform(0.15, 0.25)

    def land(self, prize, spin, press):
        stop = press + self.pointer + self.coast * spin**2
        return np.radians(_wrapped(np.degrees(stop - prize))), True

    def guess(self, situation):
        return {"press": situation["prize"] - self.pointer - 0.4 * situation["spin"]}


class Grenades(Game):
    """Three things to throw, from two stances. The heaviest cannot reach the far targets."""

    inputs = {"distance": (12, 34), "stance": ["standing", "crouched"]}
    ranges = {"kind": ["smoke", "frag", "flash"], "hold": (0.1, 1.5)}
    jitter = {"hold": 0.015}
    tolerance = 1.2

    def __init__(self, rng):
        speeds = np.array([15.5, 19, 22]) * rng.uniform(0.97, 1.05, 3)
        self.speeds = dict(zip(self.ranges["kind"], speeds, strict=True))

    def land(self, distance, stance, kind, hold):
        speed = _look_up(self.speeds, kind) * (1 - 0.65 * np.exp(-1.8 * hold))
        return _reach(speed, 40, -1.7 if stance == "standing" else -0.6) - distance, True

    def guess(self, situation):
        return {"kind": "flash", "hold": situation["distance"] / 42}


class Leak(Game):
    """An air cannon whose pressure leaks away unseen, and is topped up every forty shots."""

    inputs = {"distance": (20, 45), "ledge": (0, 5)}
    ranges = {"valve": (0.3, 1)}
    jitter = {"valve": 0.003}
    tolerance = 1.1
    shots = 0

    def __init__(self, rng):
        self.leak = rng.uniform(0.001, 0.002)

    def wait(self, rng):
        self.shots += 1

    def land(self, distance, ledge, valve):
        speed = 26 * np.sqrt(valve * (1 - self.leak * (self.shots % 40)))
        return _reach(speed, 50, ledge) - distance, True

    def guess(self, situation):
        return {"valve": (situation["distance"] + situation["ledge"]) / 65}


class Rooftop(Engine):
    """A house stands in the way. A ball that lands on its pitched roof rolls off either side."""

    inputs = {"distance": (20, 30), "ridge": (4, 8)}
    ranges = {"angle": (20, 80), "speed": (12, 26)}
    jitter = {"angle": 0.5, "speed": 0.12}
    tolerance = 1.1

    def __init__(self, rng):
        self.damping = rng.uniform(0.92, 0.99)

    def build(self, distance, ridge):
        outline = [(9, 0), (9, ridge - 2), (12, ridge), (15, ridge - 2), (15, 0)]
        return pairwise(outline)

    def guess(self, situation):
        return {"angle": 60, "speed": (12 * situation["distance"]) ** 0.5}


class Serve(Game):
    """A serve that must clear a net. A netted ball is read where it drops."""

    inputs = {"depth": (13, 20), "toss": (2.2, 2.9)}
    ranges = {"tilt": (0, 40), "speed": (9, 24)}
    jitter = {"tilt": 0.4, "speed": 0.1}
    tolerance = 0.6

    def __init__(self, rng):
        self.net = rng.uniform(2.2, 2.7)
        self.arm = rng.uniform(0.93, 1.07)

    def land(self, depth, toss, tilt, speed):
        reach = _reach(self.arm * speed, tilt, -toss)
        clear = toss + _arc(self.arm * speed, tilt, 9) > self.net
        return np.where(clear, reach, np.minimum(reach, 9)) - depth, clear

    def guess(self, situation):
        return {"tilt": 22, "speed": 4 + 0.55 * situation["depth"]}


class Skeeball(Game):
    """A ball up a ramp, to rings that give points. With much spin, it jumps out of the cup."""

    inputs = {"cup": (1.5, 3)}
    ranges = {"roll": (3, 8), "spin": (0, 10)}
    jitter = {"roll": 0.03, "spin": 0.3}
    tolerance = 0.12

    def __init__(self, rng):
        self.ramp = rng.uniform(35, 45)
        self.most_spin = rng.uniform(3.5, 6)

    def land(self, cup, roll, spin):
        speed = np.sqrt(np.maximum(roll**2 + 0.6 * spin - 6, 0))
        return _reach(speed, self.ramp) - cup, spin < self.most_spin

    def score(self, distance):
        return [0, 10, 20, 30, 50, 100][np.sum(distance < np.array([0.12, 0.3, 0.5, 0.8, 1.3]))]

    def guess(self, situation):
        return {"roll": 3 + situation["cup"], "spin": 2}


class Chute(Engine):
    """A wall behind the target sends long balls back, so a long shot can read as a short one."""

    inputs = {"distance": (12, 18), "gap": (2, 5)}
    ranges = {"angle": (25, 70), "speed": (8, 22)}
    jitter = {"angle": 0.6, "speed": 0.1}
    tolerance = 0.7

    def __init__(self, rng):
        self.damping = rng.uniform(0.9, 0.99)

    def build(self, distance, gap):
        return [((distance + gap, 0), (distance + gap, 9))]

    def guess(self, situation):
        return {"angle": 45, "speed": (GRAVITY * situation["distance"]) ** 0.5}


class Window(Engine):
    """A wall with an opening in it. Only the arcs that pass through reach the yard behind."""

    inputs = {"distance": (18, 26), "sill": (3, 5)}
    ranges = {"angle": (15, 75), "speed": (10, 26)}
    jitter = {"angle": 0.5, "speed": 0.12}
    tolerance = 1.0

    def __init__(self, rng):
        self.damping = rng.uniform(0.92, 0.99)
        self.opening = rng.uniform(3.5, 4.5)

    def build(self, distance, sill):
        return [((11, 0), (11, sill)), ((11, sill + self.opening), (11, 40))]

    def guess(self, situation):
        return {"angle": 45, "speed": (11 * situation["distance"]) ** 0.5}


# No part of the Aimer was chosen with the games from here on in view.


class Hose(Game):
    """A jet whose pump tires unseen. A wide nozzle is steadier, but the wind takes more from it."""

    inputs = {"distance": (12, 24), "wind": (-4, 4)}
    ranges = {"tilt": (8, 42), "nozzle": (1, 3)}
    jitter = {"tilt": 0.35, "nozzle": 0.03}
    tolerance = 0.8

    def __init__(self, rng):
        self.pressure = rng.uniform(19, 21)

    def wait(self, rng):
        self.pressure *= 0.9998

    def land(self, distance, wind, tilt, nozzle):
        reach = _reach(self.pressure / nozzle**0.2, tilt, -1)
        return reach + wind * nozzle * tilt / 150 - distance, True

    def guess(self, situation):
        return {"tilt": 1.1 * situation["distance"], "nozzle": 1.6}


class Hammer(Game):
    """A thrower who spins. The release must lead the sector, by more at a faster spin."""

    inputs = {"sector": (0, 360), "distance": (35, 60)}
    ranges = {"release": (-180, 180), "spin": (1.5, 3)}
    periods = {"sector": 360, "release": 360}
    jitter = {"release": 0.9, "spin": 0.02}
    tolerance = 3

    def __init__(self, rng):
        self.wire = rng.uniform(9.3, 10.2)
        self.lag = rng.uniform(12, 22)

    def land(self, sector, distance, release, spin):
        across = _wrapped(release + 90 + self.lag * spin - sector) * 0.8
        return [_reach(self.wire * spin, 42) - distance, across], True

    def guess(self, situation):
        return {"release": situation["sector"] - 125, "spin": 1 + situation["distance"] / 38}


class Sling(Game):
    """Three kinds of shot in three kinds of weather. Rain slows the lightest most."""

    inputs = {"distance": (25, 60), "weather": ["dry", "rain", "fog"]}
    ranges = {"shot": ["lead", "clay", "stone"], "pull": (0.3, 1)}
    jitter = {"pull": 0.008}
    tolerance = 2

    def __init__(self, rng):
        speeds = np.array([22, 33, 27]) * rng.uniform(0.96, 1.04, 3)
        self.speeds = dict(zip(self.ranges["shot"], speeds, strict=True))

    def land(self, distance, weather, shot, pull):
        speed = _look_up(self.speeds, shot) * pull**0.7
        drag = {"dry": 1, "fog": 1.4, "rain": 2.2}[weather] * _look_up(self.speeds, shot) / 9000
        return np.log1p(drag * _reach(speed, 35)) / drag - distance, True

    def guess(self, situation):
        return {"shot": "clay", "pull": 0.2 + situation["distance"] / 100}


class Boule(Game):
    """A ball rolled over uneven gravel. The game shows only how far it stops from the jack."""

    inputs = {"jack": (6, 10), "side": (-1, 1)}
    ranges = {"line": (-15, 15), "pace": (3, 6)}
    jitter = {"line": 0.7, "pace": 0.03}
    tolerance = 0.35

    def __init__(self, rng):
        self.friction = rng.uniform(1.1, 1.35)
        self.camber = rng.uniform(-0.008, 0.008)

    def land(self, jack, side, line, pace):
        roll = pace**2 / (2 * self.friction)
        return [roll - jack, roll * np.radians(line) + self.camber * roll**2 - side], True

    def guess(self, situation):
        return {"line": 7 * situation["side"], "pace": 2.2 + situation["jack"] / 3.6}


class Mailbox(Game):
    """A paper thrown at a slot in a wall. It goes in only while it is flying nearly level."""

    inputs = {"distance": (3, 6), "slot": (0.5, 1.5)}
    ranges = {"angle": (5, 65), "speed": (5, 16)}
    jitter = {"angle": 0.4, "speed": 0.07}
    tolerance = 0.14

    def __init__(self, rng):
        self.arm = rng.uniform(0.93, 1.07)
        self.steepest = rng.uniform(0.15, 0.3)

    def land(self, distance, slot, angle, speed):
        height = _arc(self.arm * speed, angle, distance)
        slope = 2 * height / distance - np.tan(np.radians(angle))
        return np.maximum(height, -1.5) - slot, np.abs(slope) < self.steepest

    def guess(self, situation):
        return {"angle": 110 * situation["slot"] / situation["distance"], "speed": 10}


class Bridge(Engine):
    """A deck hangs over the river. A ball can pass under it or over it, or bounce off it."""

    inputs = {"distance": (22, 32), "deck": (5, 8)}
    ranges = {"angle": (10, 70), "speed": (12, 28)}
    jitter = {"angle": 0.4, "speed": 0.12}
    tolerance = 1.2

    def __init__(self, rng):
        self.damping = rng.uniform(0.92, 0.99)
        self.width = rng.uniform(6, 10)

    def build(self, distance, deck):
        return [((9, deck), (9 + self.width, deck)), ((9, deck), (9, deck + 3))]

    def guess(self, situation):
        return {"angle": 62, "speed": (13 * situation["distance"]) ** 0.5}


class Cave(Engine):
    """The target lies in a cave, whose mouth is in a tall cliff. Only low shots get in."""

    inputs = {"distance": (20, 27), "mouth": (3.5, 5.5)}
    ranges = {"angle": (5, 65), "speed": (12, 30)}
    jitter = {"angle": 0.3, "speed": 0.12}
    tolerance = 1.2

    def __init__(self, rng):
        self.damping = rng.uniform(0.92, 0.99)
        self.cliff = rng.uniform(14, 17)

    def build(self, distance, mouth):
        return [((self.cliff, mouth), (self.cliff, 45)), ((self.cliff, mouth), (45, mouth + 2))]

    def guess(self, situation):
        return {"angle": 20, "speed": (14 * situation["distance"]) ** 0.5}


TUNED_ON = [Mortar, Gym, Trebuchet, Lighthouse, Links, Crossbow, Shuffleboard, Fairground]
TUNED_ON += [Gusts, Tide, Awning, Tunnel, Putt, Wheel, Grenades, Leak, Rooftop, Serve]
TUNED_ON += [Skeeball, Chute, Window]
HELD_OUT = [Hose, Hammer, Sling, Boule, Mailbox, Bridge, Cave]
