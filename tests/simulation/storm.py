"""What goes wrong, and when. Each world draws its own mix, so that rare pairs get their turn."""

from dataclasses import dataclass
from functools import partial

from ledger.journal import pause
from tests.simulation.scheduler import Crash

MINUTE, HOUR, DAY = 60, 3600, 86400
# Subscriptions are asked for a week before the rest, so that their second period meets the rush.
WEEK = 7 * DAY
LENGTH_SECONDS = WEEK + 3 * HOUR
# Faults fall more often on a job whose purchase is about to be paid, and most around the payment.
HEAT, GREATEST_HEAT = 5, 18
PASSING_TROUBLES = (
    "price_rise", "substitute_item", "out_of_stock", "challenge_amount_rise", "payee_change",
    "shipping_rise", "tax_rise", "tax_over_limit", "payment_declined", "order_fails", "zinc_down",
    "zinc_rate_limit", "order_unreadable", "stays_pending", "retailer_cancels", "wrong_lines",
    "total_above_limit", "missing_total", "link_down", "link_status_lag", "link_token_lag",
    "link_requires_action", "link_needs_new_request", "link_dead_token", "refund_pending",
    "issuing_down", "issuing_create_error",
)  # fmt: skip
# Ways in which a provider may turn out to behave. They outlast the storm.
HABITS = ("unpaid_repeat_402", "repeat_without_key", "link_separate_refunds", "refund_missing")


@dataclass(frozen=True)
class Rates:
    """The chance of each kind of fault, at one step of a job or on one call."""

    crashes: float = 0
    hangs: float = 0
    clicks: float = 0
    failed_commits: float = 0
    bad_calls: float = 0


CHOICES = ((0, 0.0005, 0.002), (0, 0.002, 0.005), (0, 0.002, 0.005), (0, 0, 0.002), (0, 0.01, 0.03))


class Storm:
    def __init__(self, world, rates):
        self._world, self._scheduler = world, world.scheduler
        self.ends_at, self.raging = self._scheduler.now + LENGTH_SECONDS, True
        self._rates = rates or Rates(*map(self._scheduler.random.choice, CHOICES))

    def begin(self):
        scheduler, faults = self._scheduler, self._world.outside.faults
        for habit in HABITS:
            if scheduler.chance(0.1):
                scheduler.fault("provider's habit", habit)
                faults.switch(habit)
        for strike, most in (
            (self._trouble, 10),
            (self._jump, 2),
            (self._skew, 3),
            (self._pause, 2),
        ):
            for _ in range(scheduler.random.randint(0, most)):
                at = scheduler.random.choice(self._world.people.rushes) + scheduler.seconds(1, 900)
                scheduler.after(at, lambda strike=strike: self.raging and strike())

    def end(self):
        self.raging = False
        self._world.outside.faults.active.intersection_update(HABITS)
        self._switch_pause(False)

    def step(self, where, may_wait=True):
        """A job is between two of its steps. It may die here, hang, or be overtaken."""
        scheduler, world = self._scheduler, self._world
        task = scheduler.current
        if task and task.killed:
            raise Crash
        if not task or not self.raging:
            return
        heat = self._heat(task)
        task.hot_steps -= 1
        if scheduler.chance(self._rates.crashes * heat):
            scheduler.fault(f"crash {where}", task.job.subject)
            world.server.crash()
            raise Crash
        if scheduler.chance(self._rates.clicks * heat):
            with scheduler.undisturbed():
                world.people.meddle(task.job.subject, where)
        if may_wait and scheduler.chance(self._rates.hangs * heat):
            seconds = scheduler.seconds(1, 1.5 * HOUR)
            scheduler.fault("job hangs", task.job.subject, where, seconds)
            if scheduler.chance(0.5):
                scheduler.after(scheduler.seconds(0.5, 120), partial(world.server.take_over, task))
            scheduler.sleep(seconds)

    def refuses_commit(self):
        task = self._scheduler.current
        return (
            task
            and self.raging
            and self._scheduler.chance(self._rates.failed_commits * self._heat(task))
        )

    def for_a_call(self, faults):
        scheduler, task = self._scheduler, self._scheduler.current
        if task and self.raging and scheduler.chance(self._rates.bad_calls * self._heat(task)):
            return scheduler.random.choice(faults)
        return None

    def _heat(self, task):
        if task.hot_steps > 0:
            return GREATEST_HEAT
        return HEAT if task.job.subject in self._world.people.paying else 1

    def _trouble(self):
        scheduler, faults = self._scheduler, self._world.outside.faults
        name = scheduler.random.choice(PASSING_TROUBLES)
        self._world.outside.catch_up()
        scheduler.fault("provider in trouble", name)
        faults.switch(name)

        def passes():
            self._world.outside.catch_up()
            faults.switch(name, False)

        scheduler.after(scheduler.seconds(5, 20 * MINUTE), passes)

    def _jump(self):
        """For every job that is under way, as if the machine had been suspended."""
        seconds = self._scheduler.seconds(MINUTE, 2 * HOUR)
        self._scheduler.fault("clock jumps", seconds)
        self._world.wires.land_all()
        self.ends_at += seconds
        self._scheduler.move_to(self._scheduler.now + seconds)

    def _skew(self):
        self._scheduler.skew_seconds = self._scheduler.random.randint(-10, 10)
        self._scheduler.fault("clock is set wrong", self._scheduler.skew_seconds)

    def _pause(self):
        self._scheduler.fault("payments paused")
        self._switch_pause(True)
        self._scheduler.after(
            self._scheduler.seconds(5, 30 * MINUTE), partial(self._switch_pause, False)
        )

    def _switch_pause(self, paused):
        server = self._world.server
        with server.store.database.write() as transaction:
            if pause.switch(server.store.journal, transaction, paused, "UFINANCE"):
                self._scheduler.note("paused" if paused else "resumed")
                self._world.witness.paused_at = self._scheduler.now if paused else None
