import { ipusOf, MOST_IPUS } from "../document/placement";
import { setIpus } from "../document/placing";
import { edit, useDocument } from "../state/document";
import { SelectField } from "../ui/fields";

const COUNTS = Array.from({ length: MOST_IPUS }, (_, index) => String(index + 1));

export const IpusField = () => (
  <SelectField
    label="IPUs"
    value={String(useDocument(({ graph }) => ipusOf(graph)))}
    options={COUNTS}
    onChange={(to) => edit((graph) => setIpus(graph, Number(to)))}
  />
);
