// Passes enums with fields, tuples and strings, whose values a probe must show.

#[allow(dead_code)]
enum Reply {
    Empty,
    Code(i32, u8),
    Moved { to: &'static str },
}

#[allow(dead_code)]
struct Request {
    name: &'static str,
    limit: Option<u32>,
    peer: Option<&'static str>,
    path: String,
    span: (u8, i16),
    reply: Reply,
}

#[inline(never)]
fn handle(request: &Request) {
    unsafe { std::ptr::read_volatile(&request) };
}

fn main() {
    let text: &'static str = &Box::leak(String::from("disk0 and the rest").into_boxed_str())[..5];
    handle(&Request { name: text, limit: Some(3), peer: None, path: "/a".into(), span: (1, -2), reply: Reply::Code(-4, 9) });
    handle(&Request { name: "", limit: None, peer: Some(&text[..4]), path: String::new(), span: (0, 0), reply: Reply::Empty });
    handle(&Request { name: "", limit: None, peer: None, path: String::new(), span: (0, 0), reply: Reply::Moved { to: &text[1..] } });
}
