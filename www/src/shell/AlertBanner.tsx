import { Button } from "react-aria-components";
import { showAlert, useAlert } from "../state/alerts";
import { IconButton } from "../ui/buttons";
import { Icon } from "../ui/Icon";

export function AlertBanner() {
  const alert = useAlert((state) => state.alert);
  if (!alert) return null;
  const { title, details, isNotice, action } = alert;
  return (
    <div className="alert" role="alert" data-notice={isNotice || undefined}>
      <Icon name={isNotice ? "check" : "warning"} />
      <div className="grow">
        <b>{title}</b>
        {[...new Set(details)].map((detail) => (
          <p key={detail}>{detail}</p>
        ))}
        {action && (
          <Button className="button small" onPress={action.perform}>
            {action.label}
          </Button>
        )}
      </div>
      <IconButton icon="close" label="Dismiss" onPress={() => showAlert(undefined)} />
    </div>
  );
}
