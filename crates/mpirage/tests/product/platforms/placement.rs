//! Which host runs each rank.

use mpirage_platform::{Hostfile, Placement, Platform};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{hosts, load};

fn cluster(prefix: &str, radical: &str) -> String {
    let rest = r#"core="2" speed="1f" bw="1" lat="0""#;
    format!(r#"<cluster id="{prefix}" prefix="{prefix}" radical="{radical}" {rest}/>"#)
}

fn names(platform: &Platform, placement: &Placement, ranks: u32) -> Vec<String> {
    placement.place(platform, ranks).into_iter().map(|host| platform.host_name(host)).collect()
}

#[test]
fn each_order_starts_again_when_it_runs_out() {
    let platform = load(&(cluster("n", "10,2") + r#"<host id="n3" speed="1f"/>"#));
    let hostfile = Hostfile::parse("n3:2\nn10\n", "hosts".as_ref(), &platform).unwrap();
    for (placement, slots, expected) in [
        (Placement::ByCore, 5, "n2 n2 n3 n10 n10 n2 n2"),
        (Placement::ByName, 3, "n10 n2 n3 n10 n2 n3 n10"),
        (Placement::InBlocks(3), 9, "n2 n2 n2 n3 n3 n3 n10"),
        (Placement::Hostfile(hostfile), 3, "n3 n3 n10 n3 n3 n10 n3"),
    ] {
        assert_eq!(names(&platform, &placement, 7).join(" "), expected);
        assert_eq!(placement.slots(&platform), slots);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn merging_stretches_of_names_sorts_them(
        bounds in prop::collection::btree_set(0..1200_u32, 4),
        second in "m|n0|n|o",
    ) {
        let [a, b, c, d] = Vec::from_iter(bounds)[..] else { unreachable!() };
        let other = cluster(&second, "2000-2010").replace(r#"id=""#, r#"id="x"#);
        let platform = load(&(cluster("n", &format!("{c}-{d},{a}-{b}")) + &other));
        let mut all: Vec<_> = hosts(&platform).map(|host| platform.host_name(host)).collect();
        for (host, name) in hosts(&platform).zip(&all) {
            prop_assert_eq!(platform.find_host(name), Some(host));
        }
        all.sort();
        prop_assert_eq!(&names(&platform, &Placement::ByName, all.len() as u32), &all);
        all.sort_by_key(|name| (name.as_bytes()[0], name[1..].parse::<u32>().unwrap()));
        prop_assert_eq!(&names(&platform, &Placement::InBlocks(1), all.len() as u32), &all);
    }
}
