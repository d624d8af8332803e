// Tells the LMS that the registration has ended, so that it closes this page and lists the tool.

(window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
