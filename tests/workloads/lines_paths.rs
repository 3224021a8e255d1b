//! Rust functions that are named by their paths.

mod work {
    pub struct Meter {
        pub total: u64,
    }

    impl Meter {
        #[inline(never)]
        pub fn add(&mut self, amount: u64) {
            self.total += amount;
        }
    }

    #[inline(always)]
    pub fn mix(value: u64) -> u64 {
        value.wrapping_mul(31) ^ 7
    }

    #[inline(never)]
    pub fn step(value: u64) -> u64 {
        let mixed = mix(value);
        mixed + 3
    }

    #[inline(never)]
    pub fn twice<T: std::ops::Add<Output = T> + Copy>(value: T) -> T {
        value + value
    }
}

#[inline(never)]
fn measure(text: &str) -> u64 {
    text.len() as u64 * 3
}

fn main() {
    let count = std::env::args().count() as u64;
    let mut meter = work::Meter { total: count };
    meter.add(work::step(count) + measure(&count.to_string()));
    println!("{} {}", work::twice(meter.total), work::twice(count as f32));
}
