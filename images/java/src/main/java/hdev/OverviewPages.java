package hdev;

import java.io.IOException;
import java.util.regex.Pattern;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.hadoop.security.authentication.client.AuthenticationException;
import org.apache.hadoop.security.authentication.server.AuthenticationToken;
import org.apache.hadoop.security.authentication.server.KerberosAuthenticationHandler;

/** Hadoop's SPNEGO, except for the pages and figures that a browser or a probe without a ticket needs. */
public final class OverviewPages extends KerberosAuthenticationHandler {
  // No match has an escape, a semicolon or `..`, by which a path could lead elsewhere.
  private static final Pattern OPEN =
      Pattern.compile("/(jmx|conf|startupProgress|[a-z]+\\.(html|js)|static(/[\\w-]+(\\.[\\w-]+)*)+)?");

  @Override
  public AuthenticationToken authenticate(HttpServletRequest request, HttpServletResponse response)
      throws IOException, AuthenticationException {
    return OPEN.matcher(request.getRequestURI()).matches() && request.getHeader("Authorization") == null
        ? AuthenticationToken.ANONYMOUS : super.authenticate(request, response);
  }
}
