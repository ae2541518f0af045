use std::hint::black_box;

#[derive(Clone, Copy)]
enum Op {
    Push(u32),
    Load(usize),
    Store(usize),
    Add,
    Mul,
    Shr,
    And,
    Less,
    Jump(usize),
    JumpUnless(usize),
    Halt,
}

/// A stack machine counts the Collatz steps of the numbers below 300.
pub fn collatz() -> u64 {
    use Op::*;
    let (start, n, steps) = (0, 1, 2);
    #[rustfmt::skip]
    let program = [
        /*  0 */ Load(start), Push(1), Add, Store(start),
        /*  4 */ Load(start), Push(300), Less, JumpUnless(34), Load(start), Store(n),
        /* 10 */ Push(1), Load(n), Less, JumpUnless(0),
        /* 14 */ Load(steps), Push(1), Add, Store(steps),
        /* 18 */ Load(n), Load(n), Push(1), And, JumpUnless(30),
        /* 23 */ Push(3), Mul, Push(1), Add, Store(n), Jump(10), Halt,
        /* 30 */ Push(1), Shr, Store(n), Jump(10),
        /* 34 */ Halt,
    ];
    run(black_box(&program))[steps].into()
}

fn run(program: &[Op]) -> [u32; 4] {
    fn apply(stack: &mut Vec<u32>, f: impl Fn(u32, u32) -> u32) {
        let b = stack.pop().unwrap();
        let a = stack.last_mut().unwrap();
        *a = f(*a, b);
    }
    let (mut variables, mut stack, mut next) = ([0; 4], Vec::new(), 0);
    loop {
        next += 1;
        match program[next - 1] {
            Op::Push(v) => stack.push(v),
            Op::Load(i) => stack.push(variables[i]),
            Op::Store(i) => variables[i] = stack.pop().unwrap(),
            Op::Add => apply(&mut stack, |a, b| a + b),
            Op::Mul => apply(&mut stack, |a, b| a * b),
            Op::Shr => apply(&mut stack, |a, b| a >> b),
            Op::And => apply(&mut stack, |a, b| a & b),
            Op::Less => apply(&mut stack, |a, b| (a < b).into()),
            Op::Jump(to) => next = to,
            Op::JumpUnless(to) => {
                if stack.pop() == Some(0) {
                    next = to;
                }
            }
            Op::Halt => return variables,
        }
    }
}
