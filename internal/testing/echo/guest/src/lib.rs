//! The mod's side of the `echo` world.

use std::cell::{Cell, RefCell};

use exports::pfx::echo::counters::{self, Counter, CounterBorrow, Rack};
use exports::pfx::echo::{values, wallet};
use pfx::echo::tokens::{self, Purse, Token};
use pfx::echo::types::*;
use pfx::echo::{freight, values as game};

wit_bindgen::generate!({ path: "../wit", world: "echo" });

struct Echo;
export!(Echo);

thread_local! {
    static HELD: RefCell<Vec<Token>> = const { RefCell::new(Vec::new()) };
    static KEPT: RefCell<Option<Cargo>> = const { RefCell::new(None) };
    static ALIVE: Cell<u32> = const { Cell::new(0) };
}

/// Defines exports that call the import of the same name. After `=>` is the
/// argument as the import takes it, which is borrowed if it holds a list.
macro_rules! forward {
    ($($name:ident($v:ident: $type:ty) => $argument:expr;)*) => {
        $(fn $name($v: $type) -> $type { game::$name($argument) })*
    };
}

impl values::Guest for Echo {
    forward! {
        echo_bool(v: bool) => v;
        echo_s8(v: i8) => v;
        echo_u8(v: u8) => v;
        echo_s16(v: i16) => v;
        echo_u16(v: u16) => v;
        echo_s32(v: i32) => v;
        echo_u32(v: u32) => v;
        echo_s64(v: i64) => v;
        echo_u64(v: u64) => v;
        echo_f32(v: f32) => v;
        echo_f64(v: f64) => v;
        echo_char(v: char) => v;
        echo_string(v: String) => &v;
        echo_bytes(v: Vec<u8>) => &v;
        echo_bools(v: Vec<bool>) => &v;
        echo_shorts(v: Vec<i16>) => &v;
        echo_floats(v: Vec<f32>) => &v;
        echo_doubles(v: Vec<f64>) => &v;
        echo_chars(v: Vec<char>) => &v;
        echo_strings(v: Vec<String>) => &v;
        echo_grid(v: Vec<Vec<u32>>) => &v;
        echo_points(v: Vec<Point>) => &v;
        echo_point(v: Point) => v;
        echo_scalars(v: Scalars) => v;
        echo_single(v: Single) => v;
        echo_direction(v: Direction) => v;
        echo_many(v: Many) => v;
        echo_bits8(v: Bits8) => v;
        echo_bits9(v: Bits9) => v;
        echo_bits16(v: Bits16) => v;
        echo_bits17(v: Bits17) => v;
        echo_bits32(v: Bits32) => v;
        echo_narrow(v: Narrow) => v;
        echo_joined(v: Joined) => &v;
        echo_shape(v: Shape) => &v;
        echo_scene(v: Scene) => &v;
        echo_alias(v: Alias) => v;
        echo_path(v: Path) => &v;
        echo_option(v: Option<u32>) => v;
        echo_options(v: Option<Option<String>>) => v.as_ref().map(Option::as_deref);
        echo_result(v: Result<Point, String>) => v.as_ref().map_err(String::as_str);
        echo_ok(v: Result<f64, ()>) => v;
        echo_err(v: Result<(), Direction>) => v;
        echo_outcome(v: Result<(), ()>) => v;
        echo_pair(v: (u8, String)) => (v.0, &v.1);
        echo_five(v: (bool, f32, i64, char, Vec<u16>)) => (v.0, v.1, v.2, v.3, &v.4);
    }

    fn echo_nothing() {
        game::echo_nothing();
    }

    fn echo_sixteen(numbers: Scalars, text: String, maybe: Option<f32>) -> (Scalars, String, Option<f32>) {
        game::echo_sixteen(numbers, &text, maybe)
    }

    fn echo_seventeen(first: u8, numbers: Scalars, text: String, maybe: Option<f32>) -> (u8, Scalars, String, Option<f32>) {
        game::echo_seventeen(first, numbers, &text, maybe)
    }
}

impl wallet::Guest for Echo {
    fn echo_token(v: Token) -> Token {
        tokens::echo_token(v)
    }

    fn echo_purse(v: Purse) -> Purse {
        tokens::echo_purse(v)
    }

    fn total(all: Vec<Token>) -> u32 {
        tokens::total(&Vec::from_iter(&all))
    }

    fn mint(worth: u32) -> Token {
        Token::new(worth)
    }

    fn worth(v: &Token) -> u32 {
        v.worth()
    }

    fn merge(a: Token, b: &Token) -> Token {
        Token::merge(a, b)
    }

    fn hold(all: Vec<Token>) {
        HELD.with_borrow_mut(|held| held.extend(all));
    }

    fn release() {
        HELD.take();
    }

    fn crash() {
        std::process::abort();
    }
}

struct Count(Cell<u32>);

impl Drop for Count {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
    }
}

impl counters::GuestCounter for Count {
    fn new(start: u32) -> Self {
        ALIVE.set(ALIVE.get() + 1);
        Self(Cell::new(start))
    }

    fn add(&self, n: u32) -> u32 {
        self.0.update(|count| count.wrapping_add(n));
        self.0.get()
    }

    fn merge(a: Counter, b: CounterBorrow<'_>) -> Counter {
        Counter::new(Self::new(a.get::<Self>().add(b.get::<Self>().0.get())))
    }
}

impl counters::Guest for Echo {
    type Counter = Count;

    fn echo_rack(v: Rack) -> Rack {
        v
    }

    fn total(all: Vec<CounterBorrow<'_>>) -> u32 {
        all.iter().map(|counter| counter.get::<Count>().0.get()).sum()
    }

    fn alive() -> u32 {
        ALIVE.get()
    }
}

impl Guest for Echo {
    fn keep(v: Cargo) {
        KEPT.set(Some(v));
    }

    fn send() {
        KEPT.with_borrow(|kept| kept.iter().for_each(freight::receive));
    }
}
