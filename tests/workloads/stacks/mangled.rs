// Spends its time in mangled::main;mangled::work::step;mangled::work::spin.
mod work {
    #[inline(never)]
    pub fn spin(rounds: u64) -> u64 {
        let mut total = 0;
        let mut round = 0;
        while round < rounds {
            unsafe { std::ptr::write_volatile(&mut total, round) };
            round += 1;
        }
        total
    }

    #[inline(never)]
    pub fn step(rounds: u64) -> u64 {
        spin(rounds) + 1
    }
}

fn main() {
    let rounds = 500_000_000 * std::env::args().count() as u64;
    std::process::exit((work::step(rounds) != rounds) as i32);
}
