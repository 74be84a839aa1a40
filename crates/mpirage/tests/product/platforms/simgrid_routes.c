/* Reads two host names a line, split by a tab,
 * and prints the latency and the links of SimGrid's route between them. */
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/link.h>
#include <stdio.h>
#include <xbt/dynar.h>

int main(int argc, char **argv) {
    simgrid_init(&argc, argv);
    simgrid_load_platform(argv[1]);
    simgrid_run(); /* Completes the routing tables. */
    char from_name[256], to_name[256];
    while (scanf(" %255[^\t]\t%255[^\n]", from_name, to_name) == 2) {
        sg_host_t from = sg_host_by_name(from_name), to = sg_host_by_name(to_name);
        xbt_dynar_t links = xbt_dynar_new(sizeof(sg_link_t), NULL);
        sg_host_get_route(from, to, links);
        printf("%.17g", sg_host_get_route_latency(from, to));
        for (unsigned long index = 0; index < xbt_dynar_length(links); index++)
            printf(" %s", sg_link_get_name(xbt_dynar_get_as(links, index, sg_link_t)));
        printf("\n");
        fflush(stdout);
        xbt_dynar_free(&links);
    }
    return 0;
}
