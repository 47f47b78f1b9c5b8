import { Component, type ReactNode } from "react";
import { Button } from "react-aria-components";
import { useDocument } from "../state/document";
import { Placeholder } from "../ui/Pane";

/** Keeps a fault in drawing from taking Save, Undo and the examples down with it. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};
  #unsubscribe?: () => void;
  readonly #retry = () => this.state.error && this.setState({ error: undefined });

  static getDerivedStateFromError = (error: Error) => ({ error });

  override componentDidMount() {
    this.#unsubscribe = useDocument.subscribe(this.#retry);
  }

  override componentWillUnmount() {
    this.#unsubscribe?.();
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Placeholder
        text={`This could not be drawn: ${this.state.error.message}. Your graph is kept.`}
      >
        <Button className="button" onPress={this.#retry}>
          Try again
        </Button>
      </Placeholder>
    );
  }
}
