// Functions whose symbols differ from the way that they are called.
struct Meter(u64);

impl Meter {
    #[inline(never)]
    fn add(&mut self, amount: u64) {
        self.0 += amount;
    }
}

impl Drop for Meter {
    #[inline(never)]
    fn drop(&mut self) {
        println!("{}", self.0);
    }
}

struct Table<T>(Vec<T>);

impl<T: Copy> Table<T> {
    #[inline(never)]
    fn first(&self) -> T {
        self.0[0]
    }
}

#[inline(never)]
fn widen<T: Into<u64>>(value: T) -> u64 {
    value.into() * 3
}

fn main() {
    let count = std::env::args().count();
    let mut meter = Meter(0);
    meter.add(widen(count as u8) + widen(count as u32));
    meter.add(Table(vec![count as u64; count]).first());
}
