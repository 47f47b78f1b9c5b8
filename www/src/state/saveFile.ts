import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { download, fileName } from "../lib/download";
import { showAlert } from "./alerts";
import { currentGraph } from "./document";

export async function saveFile() {
  const graph = currentGraph();
  const { title } = graph.ui;
  try {
    const { ending, content } = await engine("savedFile", graph, fileName(title, "json"));
    download(fileName(title, ending), content, `application/${ending}`);
  } catch (error) {
    showAlert({ title: "Could not save the graph", details: [asProblem(error).message] });
  }
}
