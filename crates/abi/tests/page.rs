#[test]
fn the_page_of_functions_is_up_to_date() {
    let committed = include_str!("../../../docs/functions.md");
    assert!(committed == mpirage_abi::page(), "generate it again, as its first lines say");
}
